"""Running studies: plan their shards, measure those that are not on the disk, and conclude each."""

import shutil
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import cloudpickle
import pandas as pd
from pyarrow import ArrowException

from precision.errors import InputError, unknown
from precision.progress import Task, progress, say, watching
from precision.study import cluster, workers
from precision.study.conclude import conclude
from precision.study.fingerprint import code_digest, digest, package_digest
from precision.study.folder import Folder
from precision.study.parameters import plain, show, split_settings
from precision.study.script import Script, ScriptError, built_in, find
from precision.study.shards import Shard, is_finished, join, measure_here
from precision.study.store import Record

DATA, TRIALS = Path("data"), Path("trials")


@dataclass
class StudyRun:
    """One study's run. It ends with a record and findings, or with an error."""

    script: Script
    values: dict[str, Any]
    folder: Folder
    store: Path  # of its shards: <digest of the parameters>/<digest of the code>
    shards: list[Shard]
    unfinished: set[str] = field(default_factory=set)
    reused: int = 0
    record: Record | None = None
    findings: pd.DataFrame | None = None
    error: InputError | None = None

    def outcome(self) -> dict[str, Any]:
        """As JSON data."""
        error = self.error and str(self.error)
        head = {"study": self.script.name, "folder": str(self.folder.tables), "error": error}
        if self.record is None or self.findings is None:
            return head
        rows = [{name: plain(cell) for name, cell in row.items()} for row in self.findings.to_dict("records")]
        counts = {"shards": len(self.shards), "reused": self.reused}
        return head | self.record.model_dump(include={"files", "parameters"}) | counts | {"findings": rows}


def run(
    names: Sequence[str] = (),
    *,
    quick: bool = False,
    settings: Sequence[str] = (),
    out: Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    resume: bool | None = None,
) -> list[StudyRun]:
    """What `precision run` does. A study that fails keeps its earlier tables, and the others go on.

    `resume` says whether to use the shards of an interrupted run. None asks, where there is doubt.
    """
    if not 1 <= jobs <= workers.MOST_JOBS:
        raise InputError(f"--jobs must be from 1 to {workers.MOST_JOBS}; for more, use --scheduler")
    if scheduler is not None and jobs > 1:
        raise InputError("give --jobs or --scheduler, not both: a cluster's workers set its size")
    runs = _plan(names or list(built_in()), quick, split_settings(settings), out)
    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(cluster.connected(scheduler))
        for each in sorted(runs, key=lambda r: r.script.name):  # one order, so two runs cannot deadlock
            stack.enter_context(each.folder.locked(say))
            _look_for_shards(each, resume)
        _measure(runs, jobs, client)
    return runs


def _plan(names: Sequence[str], quick: bool, settings: Mapping[str, str], out: Path | None) -> list[StudyRun]:
    scripts: dict[str, Script] = {}
    for script in map(find, names):
        if (first := scripts.setdefault(script.name.casefold(), script)).file != script.file:
            raise InputError(f"{first.file} and {script.file} would write the same folder; rename one")
    known = dict.fromkeys(name for script in scripts.values() for name in script.parameters)
    if stray := settings.keys() - known.keys():
        raise unknown("parameter", min(stray), known or ["none: this study has no parameters"])
    runs = []
    for script in scripts.values():
        # Only a built-in study's own script, on its own defaults, may replace the committed tables unasked.
        trial = quick or settings or (script.name.casefold() in built_in() and not script.is_built_in)
        folder = Folder(out or (TRIALS if trial else DATA), script.name)
        runs.append(_cut(script, script.values(quick, settings), folder))
    return runs


def _cut(script: Script, values: dict[str, Any], folder: Folder) -> StudyRun:
    """A run with its shards listed. Their files are named by the parameters, the code and their arguments."""
    with script.running("in shards"):
        listed = list(script.call("shards", values, {})) if script.has("shards") else [{}]
        if not all(isinstance(arguments, dict) for arguments in listed):
            raise InputError("each shard must be a dict of arguments for study()")
        if not listed and not script.machine_key:
            raise InputError("there are no shards with these parameters")
        common, pickled = cloudpickle.dumps(values), [cloudpickle.dumps(each) for each in listed]
    store = folder.work / "shards" / digest(common) / code_digest(script)
    identity, portable = uuid.uuid4().hex, (script.file, script.name, script.is_built_in, script.sources)
    changed = {name: values[name] for name in script.changed(values)}
    shards = []
    for index, (arguments, packed) in enumerate(zip(listed, pickled, strict=True)):
        which = f"shard {index + 1} of {len(listed)}" if script.has("shards") else "study"
        shown = "; ".join(f"{name}={show(value)}" for name, value in (changed | arguments).items())
        description = f"{which} ({shown[:300]})" if shown else which
        path = store.absolute() / f"{index:06}-{digest(packed)}.shard"
        shards.append(Shard(identity, portable, package_digest(), common, packed, description, str(path)))
    return StudyRun(script, values, folder, store, shards)


def _look_for_shards(run: StudyRun, resume: bool | None) -> None:
    """Nothing can see all that a script reads, so only the user can say that its shards still hold."""
    name, total = run.script.name, len(run.shards)
    if resume is False:
        shutil.rmtree(run.store.parent, ignore_errors=True)
    unfinished = {shard.path for shard in run.shards if not is_finished(shard)}
    finished = total - len(unfinished)
    if finished and not resume and not run.script.is_self_contained:
        run.error = InputError(
            f"{name}: an earlier run stopped after {finished} of {total} shards; add --resume to keep them, "
            "if nothing that the study reads has changed, or --fresh to measure them again"
        )
        return
    if finished:
        say(f"{name}: reusing {finished} of {total} shards")
    elif any(path.parent != run.store for path in run.store.parent.glob("*/*.shard")):
        changed = f"{name}: the code has changed since an earlier run stopped, so its shards do not hold"
        if resume:
            run.error = InputError(f"{changed}; undo the change, or use --fresh")
            return
        say(f"{changed}; measuring again")
    run.unfinished, run.reused = unfinished, finished


def _measure(runs: Sequence[StudyRun], jobs: int, client: Any) -> None:
    owners = {run.shards[0].run: run for run in runs if run.shards}
    # Studies in one piece go first, so that small shards fill the cores at the end.
    queue = [
        s for run in sorted(runs, key=lambda r: len(r.shards)) for s in run.shards if s.path in run.unfinished
    ]
    shards = (shard for shard in queue if not owners[shard.run].error)
    jobs = min(jobs, max(len(queue), 2))
    results = (
        cluster.outcomes(client, shards, say) if client else workers.outcomes(measure_here, shards, jobs)
    )
    reused = sum(run.reused for run in runs)
    with (
        watching(in_logs=True),
        progress(Task("shards", len(queue) + reused, reused)) as task,
        closing(results),
    ):
        for run in runs:
            if not run.unfinished and not run.error:
                _finish(run)
        for shard, error in results:
            run = owners[shard.run]
            task.advance(run.script.name)
            run.unfinished.remove(shard.path)
            if error and not isinstance(error, ScriptError):
                error = InputError(f"{run.script.name}.py, in {shard.description}: {error}")
            run.error = run.error or error
            if not run.unfinished and not run.error:
                _finish(run)


def _finish(run: StudyRun) -> None:
    try:
        run.record, run.findings = conclude(run.script, run.values, join(run.shards), run.folder, say)
        shutil.rmtree(run.store.parent, ignore_errors=True)
    except InputError as error:
        run.error = error
    except (BadZipFile, ArrowException) as error:
        run.error = InputError(f"{run.script.name}: its shards cannot be joined: {error}")
