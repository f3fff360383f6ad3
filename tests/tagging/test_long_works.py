import pytest

from storytok import Story
from storytok.config import TagOptions
from storytok.tagging import Tagger, judging, long_works

PLAIN = "The carter loaded the sacks and drove along the road to the mill."
SAD = "She wept bitterly, for her poor mother was dead, and her grief was great."


def scene(first, second):
    lines = [f"“Come here,” said {first}.", f"“No,” said {second}.", f"“Why?” asked {first}."]
    return "\n\n".join([*lines, PLAIN, PLAIN, SAD, SAD, PLAIN, PLAIN])


def in_force(story, kind, at):
    return next((t for t in story.tags[::-1] if t.kind == kind and t.start <= at), None)


@pytest.mark.parametrize("chapters", [1, 6])
def test_a_work_read_in_volumes_is_tagged_like_one_read_whole(monkeypatch, chapters):
    scenes = (
        [scene("Anna", "Tom")] * 80 + [scene("Tom", "Ruth")] * 20 + [scene("Ruth", "Anna")] * 20
    )
    size = len(scenes) // chapters
    work = [
        Story("\n\n".join(scenes[n * size : (n + 1) * size]), lang="en", work="w", part=n)
        for n in range(chapters)
    ]
    work = work if chapters > 1 else [work[0].replace(part=None)]
    whole = Tagger(TagOptions()).tag_all(work)
    monkeypatch.setattr(long_works, "MOST_CHARACTERS", 8000)
    monkeypatch.setattr(long_works, "_STRETCHES", 8)
    monkeypatch.setattr(judging, "SHORT_STORY_FEATURES", 0)  # no real abridgement is that short
    parted = Tagger(TagOptions()).tag_all(work)

    voices = {(t.name, t.value) for story in parted for t in story.tags if t.name}
    assert len(voices) == len({value for _, value in voices}) == 3
    assert ("Anna", "protagonist") in voices
    agree = []
    for one, other in zip(whole, parted, strict=True):
        assert one.text == other.text and one.brief["keywords"] == other.brief["keywords"]
        assert in_force(one, "length", 0) == in_force(other, "length", 0)
        assert {(name, value) for value, name in other.brief["cast"].items()} <= voices
        for at in range(0, len(one.text), 97):
            for kind in "emotion", "character", "structure":
                tags = in_force(one, kind, at), in_force(other, kind, at)
                agree.append(len({tag and (tag.name or tag.value) for tag in tags}) == 1)
    assert sum(agree) > 0.9 * len(agree)
