"""A dataset as format version 2 stored it. If these fail, mend the code: never make it again."""

import json
import shutil
from pathlib import Path

from storytok import Shards, StoryLoader, build, read

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format_2"
DATASET = FIXTURE / "dataset"
IDS = json.loads((FIXTURE / "ids.json").read_bytes())


def test_it_opens_with_the_known_ids_text_and_briefs():
    written = {s.id: s for s in read(FIXTURE / "stories.jsonl", brief_field="moral")}
    found = {}
    for shards in (Shards(DATASET), Shards(DATASET, "val")):
        for number, ids in enumerate(shards):
            name, story = shards.origin(number).id, shards.tokenizer.decode_story(ids)
            assert story.text == written[name].text
            assert written[name].brief.items() <= story.brief.items()
            assert shards.tokenizer.encode(story, bos=True, eos=True) == ids.tolist()
            found[name] = ids.tolist()
    assert found == IDS and shards.manifest.format_version == 2


def test_the_loader_trains_on_its_stories_and_not_on_their_briefs():
    loader = StoryLoader(DATASET, batch_size=1, seq_len=128, packing="padded")
    tokenizer = Shards(DATASET).tokenizer
    targets = [batch["labels"][batch["labels"] != -100] for batch in loader]
    texts = [tokenizer.decode(IDS[name]) for name in ("lamp", "first", "last")]
    assert sorted(map(tokenizer.decode, targets)) == sorted(texts)


def test_it_can_be_added_to_with_its_own_brief_field(cli, tmp_path):
    out = shutil.copytree(DATASET, tmp_path / "out")
    build([{"text": "The wind asked the fox.", "lang": "en", "moral": "Ask."}], out, append=True)
    shards = Shards(out)
    assert shards.tokenizer.decode_story(shards[-1]).brief["moral"] == "Ask."
    assert cli("verify", out)[0] == 0
