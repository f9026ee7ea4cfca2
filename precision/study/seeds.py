"""Random numbers that belong to the sample, however the sweep is cut up."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from precision.errors import InputError


def batches(total: int, size: int) -> list[range]:
    """The sample indices 0 to `total` − 1, cut into runs of at most `size`."""
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def uniform(seed: int, samples: range | int, count: int, stream: str = "") -> NDArray[np.float64]:
    """`count` numbers in [0, 1) for each sample, as an array of shape (count, len(samples)).

    Sample i gets the same numbers in any batch, on any machine. An integer `samples` means the
    first that many. Another `stream`, such as a family's name, gives unrelated numbers.

    >>> uniform(0, range(1000, 2000), 3, "slivers").shape
    (3, 1000)
    """
    indices = samples if isinstance(samples, range) else range(samples)
    if indices.step != 1 or indices.start < 0:
        raise InputError(f"samples must be consecutive indices from 0 up, not {indices}")
    bits = np.random.PCG64(int.from_bytes(hashlib.sha256(f"{seed}/{stream}".encode()).digest()))
    bits.advance(indices.start * count)
    # NumPy keeps the raw stream the same between versions; it makes no such promise for `random`.
    return (bits.random_raw((len(indices), count)).T >> np.uint64(11)) * 2.0**-53
