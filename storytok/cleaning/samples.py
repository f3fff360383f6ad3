"""The few stories of a task by which a plain build judges what `--clean` would remove."""

from collections.abc import Sequence

import msgspec

from storytok.story import Story

# All of a small input is read, and a fraction of a percent of a large one.
_SMALL_INPUT_CHARACTERS = 1_000_000
_FIRST_CHARACTERS, _LATER_CHARACTERS = 250_000, 10_000
_LONGEST_LATER_STORY = 20_000  # a usual chapter keeps its end, where notes and adverts stand
_TASKS_A_STEP = 64


class Sample(msgspec.Struct):
    stories: list[Story]
    of_stories: int
    of_characters: int
    is_whole: bool


def sample_of(stories: Sequence[Story], *, is_first: bool) -> Sample:
    characters = sum([len(story.text) for story in stories])
    if not is_first:
        room = _LATER_CHARACTERS
    elif characters < _SMALL_INPUT_CHARACTERS:
        room = _SMALL_INPUT_CHARACTERS
    else:
        room = _FIRST_CHARACTERS
    longest = max(room, _LONGEST_LATER_STORY)
    distinct = {story.text: story for story in stories[:: characters // room + 1]}.values()
    chosen = [Story(s.text[:longest], s.id, s.lang, s.work, s.part) for s in distinct]
    return Sample(chosen, len(stories), characters, is_whole=characters < room)


def tasks_stood_for(task_number: int) -> int:
    """One process judges all samples, so it skips more and more: 0 for one that it skips."""
    step = 1 + task_number // _TASKS_A_STEP
    return 0 if task_number % step else step
