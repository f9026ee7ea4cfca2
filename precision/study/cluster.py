"""Measuring shards on a Dask cluster. Results come back through the scheduler, so no disk is shared."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from precision.errors import InputError
from precision.study.shards import Shard, measure_afar, save
from precision.study.workers import Outcomes, WorkerDied, attempt, completed

CONNECT_SECONDS = 4
BUSY_SECONDS = 30  # how long a scheduler that has answered once may keep us waiting


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        from dask.distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: install precision with its "cluster" extra') from None
    for logger in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)  # each failure gets one line of ours
    try:
        # Client alone waits for ever on a port that accepts and then says nothing.
        asyncio.run(asyncio.wait_for(_knock(address), CONNECT_SECONDS))
        client = Client(address, timeout=BUSY_SECONDS, set_as_default=False)
    except Exception as error:  # a bad address, a refusal, silence, or some other server's answer
        reason = f" ({error})" if isinstance(error, ValueError) else ""
        raise InputError(
            f"no Dask scheduler answers at {address}{reason}; is `dask scheduler` running?"
        ) from None
    with client:
        yield client


async def _knock(address: str) -> None:
    from distributed import Security
    from distributed.comm import connect

    await (await connect(address, **Security().get_connection_args("client"))).close()


def outcomes(client: Any, shards: Iterator[Shard], say: Callable[[str], None]) -> Outcomes[Shard]:
    """Measure each shard on the cluster, and save it here."""
    from dask.distributed import KilledWorker

    address, executor = client.scheduler.address, client.get_executor(pure=False)
    threads, asked = -1, -1.0

    def window() -> int:
        nonlocal threads, asked
        if client.status != "running":
            raise ConnectionError
        if time.monotonic() > asked + 1:
            before, threads, asked = threads, sum(client.nthreads().values()), time.monotonic()
            if before and not threads:
                say(f"waiting for a worker: run `dask worker {address}` where precision is installed")
        return 2 * max(threads, 1)

    def results() -> Outcomes[Shard]:
        try:
            for shard, future in completed(lambda s: executor.submit(measure_afar, s), shards, window):
                died = isinstance(future.exception(), KilledWorker)
                yield shard, WorkerDied() if died else attempt(future.result)
        except Exception as error:
            lost = client.status != "running" or isinstance(error, OSError | CancelledError)
            reason = " ".join(str(error).split()).partition(". ")[0]
            cause = "was lost; finished shards are kept, and --resume goes on"
            if not lost:
                cause = f"failed ({reason or repr(error)}); its scheduler and workers need this precision too"
            raise InputError(f"the cluster at {address} {cause}") from None

    for shard, result in results():
        if isinstance(result, bytes):
            save(shard, result)
        yield shard, None if isinstance(result, bytes) else result
