"""Lists of types and methods give the rows that one call for each would."""

from itertools import product

import pandas as pd
import pytest

import precision as pr


@pytest.mark.parametrize("profile", [None, "d3d11"])
def test_lists_give_the_rows_of_each_call_in_turn(profile):
    numbers, methods = ["float32", "e7m16"], ["plane", "difference", "homogeneous", "barycentric", "affine"]
    at = "examples/floor.toml", [10.5, 700.5, 700.5, 3], [500.5, 530.5, 530.5, 1], [0, 0, 1, 1]
    each = [pr.measure_points(*at, *run, profile=profile) for run in product(numbers, methods)]
    labels = {"number": str, "method": str}
    pd.testing.assert_frame_equal(
        pr.measure_points(*at, numbers, methods, profile=profile).astype(labels),
        pd.concat([table.astype(labels) for table in each], ignore_index=True),
        check_exact=True,
    )


def test_an_empty_list_is_refused():
    with pytest.raises(pr.InputError, match="must not be empty"):
        pr.measure_points("examples/floor.toml", 1, 1, 0, [])
