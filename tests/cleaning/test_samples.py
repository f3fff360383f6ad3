import pytest

from storytok import Story
from storytok.cleaning import Cleaner, Findings, sample_of
from storytok.cleaning.findings import HTML
from storytok.config.cleaning import CleanOptions


def test_a_small_input_is_read_whole_and_a_large_one_in_part():
    stories = [Story(f"Story {number}. " + "The fox slept. " * 60) for number in range(3000)]
    small, large = (sample_of(some, is_first=True) for some in (stories[:1000], stories))
    assert small.is_whole and small.stories == stories[:1000]
    assert not large.is_whole and 100 < len(large.stories) < 300


def test_skipped_tasks_are_made_up_for_in_the_counts():
    sample = sample_of([Story("<p>The fox slept.</p>"), Story("The hen woke.")], is_first=False)
    cleaner, total = Cleaner(CleanOptions()), Findings()
    found = [cleaner.notice(sample, number) for number in range(1000)]
    for one in found:
        total.add(one)
    assert sum(bool(one.by_step) for one in found) < 250
    assert total.stories == 2000 and total.is_estimate
    assert total.by_step[HTML].stories == pytest.approx(1000, rel=0.05)
