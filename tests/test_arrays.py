import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mtmk_verify import InputError, arrays


@pytest.mark.parametrize("form", [list, np.array, np.float32, pd.DataFrame, np.ma.array])
def test_any_form_of_a_table_gives_the_same_floats(form):
    found = arrays.finite(form([[1, 2], [0, 3]]), "X", (None, 2))
    assert found.dtype == float and found.tolist() == [[1, 2], [0, 3]]


def test_floats_are_not_copied_and_real_keeps_their_precision():
    double, single = np.ones(3), np.float32([1, np.nan])
    assert arrays.finite(double, "X") is double and arrays.real(single, "X") is single


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[1, 2], [3]], "rectangular"),
        ([["1", "2"]], "real numbers"),
        ([[1j, 2]], "real numbers"),
        ([[10**400, 2]], "real numbers"),
        (sparse.eye_array(2), "dense"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
        ([1, 2], r"shape \(any, 2\), not shape \(2,\)"),
        ([[1, 2], [None, 4]], r"entry \(1, 0\).* is nan"),
        ([[1, -np.inf]], r"entry \(0, 1\).* is -inf"),
    ],
)
def test_what_is_wrong_is_named(values, message):
    with pytest.raises(InputError, match=f"^The sample .*{message}"):
        arrays.finite(values, "The sample", (None, 2))
