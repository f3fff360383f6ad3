"""The validation split has about the share that was asked for, and does not leak."""

import random

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from storytok import Shards, Story, build
from storytok.pipeline.holdout import Holdout, Totals, choose_holdout
from storytok.pipeline.shuffle import table
from storytok.pipeline.splits import _MEMBER


def share(manifest):
    train, val = (sum(s.tokens for s in manifest.splits[name]) for name in ("train", "val"))
    return val / (train + val)


def origins(folder, split):
    shards = Shards(folder, split)
    return [shards.origin(number) for number in range(len(shards))]


def book(name, chapters, first=1):
    numbers = range(first, first + chapters)
    return [Story(f"{name} {n}. " + "The fox ran. " * 9, work=name, part=n) for n in numbers]


@given(
    st.lists(st.lists(st.integers(2, 400), min_size=1, max_size=30), min_size=1, max_size=25),
    st.sampled_from([0.001, 0.01, 0.05, 0.3, 0.7]),
    st.integers(1, 3),
)
@example([[2], [2, 2]], 0.7, 1)
def test_the_share_is_right_whenever_a_work_or_its_end_allows(works, val, bucket_count):
    keys = np.random.default_rng(len(works)).integers(2**64, size=len(works), dtype=np.uint64)
    tokens = np.concatenate(works)
    rows = table(
        _MEMBER,
        key=keys.repeat(list(map(len, works))),
        story=range(len(tokens)),
        tokens=tokens,
        part=[part for work in works for part in range(len(work))],
        in_work=True,
    )
    buckets = [rows[rows["key"] // 2 // (2**63 // bucket_count + 1) == n] for n in range(3)]
    total, by_hash = tokens.sum(), Holdout.by_hash(val).holds(rows)

    def fits(size):
        return val * total / 2 <= size <= min(2 * val * total, total - 1)

    held = choose_holdout(val, Totals(total, 0, tokens[by_hash].sum()), buckets).holds(rows)
    ends = [sum(work[start:]) for work in works for start in range(len(work))]
    assert fits(tokens[held].sum()) or not (held.any() or any(map(fits, ends)))
    if fits(tokens[by_hash].sum()):
        assert (held == by_hash).all()
    of_works = np.split(held, np.cumsum(list(map(len, works)))[:-1])
    assert all((np.diff(work.astype(int)) >= 0).all() for work in of_works)
    if any(fits(sum(work)) for work in works):
        assert all(work.all() or not work.any() for work in of_works)


@pytest.mark.parametrize("count", [2, 3])
def test_a_few_books_give_their_last_chapters(tmp_path, plain, caplog, count):
    chapters = [story for name in "abc"[:count] for story in book(name, 100)]
    random.Random(0).shuffle(chapters)
    assert 0.005 <= share(build(chapters, tmp_path, **plain)) <= 0.02
    assert {origin.part for origin in origins(tmp_path, "val")} == {100}
    assert "last chapters" in caplog.text


def test_where_nothing_fits_nothing_is_held_out_and_the_advice_works(tmp_path, plain, caplog):
    chapters = book("a", 5) + book("b", 5)
    assert share(build(chapters, tmp_path / "none", **plain)) == 0
    assert "Nothing is held out" in caplog.text and "--val 0.1," in caplog.text
    assert 0.05 <= share(build(chapters, tmp_path / "some", val=0.1, **plain)) <= 0.2


def test_an_append_moves_nothing_and_fills_an_empty_validation_split(tmp_path, plain):
    build(book("a", 3), tmp_path, val=0.05, **plain)
    before = origins(tmp_path, "train")
    more = book("a", 3, first=4) + [story for n in range(20) for story in book(f"new {n}", 2)]
    assert 0.025 <= share(build(more, tmp_path, append=True)) <= 0.1
    assert origins(tmp_path, "train")[:3] == before
    train, val = ({origin.work for origin in origins(tmp_path, s)} for s in ("train", "val"))
    assert "a" in train and not train & val


def test_records_that_name_their_split_go_there_also_by_way_of_tag(
    cli, tmp_path, plain, write_jsonl, texts_in
):
    names = ["train", "test", "validation", "train"]
    file = write_jsonl(
        tmp_path / "a.jsonl", [{"text": f"{n}.", "split": s} for n, s in enumerate(names)]
    )
    assert cli("tag", file, "-o", tmp_path / "b.jsonl", "--tag", "length")[0] == 0
    for name in "ab":
        build(tmp_path / f"{name}.jsonl", tmp_path / name, val=0.5, **plain)
        found = [texts_in(tmp_path / name, split) for split in ("train", "val", "test")]
        assert found == [["0.", "3."], ["2."], ["1."]]
