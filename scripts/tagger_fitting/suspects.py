"""The speakers of the labelled stories, each marked as its story's antagonist or not."""

from functools import cache

from msgspec.structs import replace

from scripts.evaluation.blind import same_character
from scripts.tagger_fitting.labels import Data, Label
from storytok.story import Story
from storytok.tagging.antagonists import ANTAGONIST, suspects_of
from storytok.tagging.speakers import find_speakers


@cache
def suspects(data: Data) -> list[Label]:
    """Return a label for each text of each speaker, in order."""
    labels = [label for label in data.labels(ANTAGONIST) if label.source != "written"]
    works = [[Story(label.story, lang=label.lang)] for label in labels]
    found = []
    for number, (label, work, [speakers]) in enumerate(
        zip(labels, works, find_speakers(works), strict=True)
    ):
        # Those whom the rules have named are the best examples, so they go back among the rest.
        tags = [
            t if t.value != ANTAGONIST else replace(t, value="speaker_8") for t in speakers.tags
        ]
        for suspect in suspects_of(number, work, [tags]):
            guilty = any(same_character(suspect.name, name) for name in label.value.split("|"))
            values = {ANTAGONIST: 1.0} if guilty else {"none": 0.3}
            marked = label._replace(start=0, values=values, suspect=suspect)
            found += [marked._replace(story=text, end=len(text)) for text in suspect.texts]
    return found
