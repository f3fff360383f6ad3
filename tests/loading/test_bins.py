import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok.loading.bins import pack


def test_rows_are_filled_exactly_where_best_fit_would_not():
    # Best fit puts 5 with 4, and needs three rows.
    assert pack(np.array([5, 4, 3, 3, 3, 2]), 10).tolist() == [0, 1, 0, 1, 1, 0]


@given(st.sampled_from([2, 9, 256, 70_000]), st.data())
def test_no_row_overflows_or_stays_empty(capacity, data):
    lengths = data.draw(st.lists(st.integers(1, capacity), min_size=1, max_size=30))
    lengths = np.repeat(lengths, data.draw(st.integers(1, 5)))
    filled = np.bincount(pack(lengths, capacity), lengths)
    assert 0 < filled.min() <= filled.max() <= capacity


@pytest.mark.parametrize("capacity", [1024, 8192, 65_536])
def test_small_stories_leave_under_one_percent_of_padding(capacity):
    lengths = np.random.default_rng(0).normal(230, 40, 50_000).clip(20).astype(np.int64)
    assert lengths.sum() / ((pack(lengths, capacity).max() + 1) * capacity) > 0.99
