"""Count the stories on which a tokenizer's Hugging Face export gives other ids than storytok.

python scripts/check_export.py stories/ TOKENIZER...
"""

import argparse
import tempfile
from collections import Counter
from itertools import islice, pairwise

from transformers import AutoTokenizer

import storytok
from storytok import Story, Tokenizer


def messages(story: Story) -> list[dict]:
    """Return a tagged story as the chat template takes it: a message for each run between tags."""
    starts = sorted({0, len(story.text), *(tag.start for tag in story.tags)})
    parts = {start: {"text": story.text[start:end]} for start, end in pairwise(starts)}
    for tag in story.tags:
        parts.setdefault(tag.start, {})[tag.kind] = tag.value
    return [{"brief": story.brief}, *parts.values()]


def differences(where: str, stories: list[Story]) -> Counter[str]:
    tok = Tokenizer.load(where)
    tok.add_briefs()
    for kind, value in sorted({(tag.kind, tag.value) for story in stories for tag in story.tags}):
        tok.controls.add(kind, value)
    with tempfile.TemporaryDirectory() as folder:
        tok.save(folder)
        export = AutoTokenizer.from_pretrained(folder)
    counts: Counter[str] = Counter()
    for story in stories:
        stored = tok.encode(story, bos=True, eos=True)
        markup = tok.decode(stored, markup=True)
        chat = export.apply_chat_template(messages(story), tokenize=False)
        texts = list(dict.fromkeys([story.text, markup, chat]))
        found = export.backend_tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        theirs = {text: encoding.ids for text, encoding in zip(texts, found, strict=True)}
        counts["text"] += theirs[story.text] != tok.encode(story.text)
        counts["markup"] += theirs[markup] != stored
        counts["chat template"] += theirs[chat] != stored
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stories", help="they are tagged first")
    parser.add_argument("tokenizers", nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take one story in so many")
    args = parser.parse_args()
    stories = list(map(storytok.tag, islice(storytok.read(args.stories), 0, None, args.every)))
    print(f"{len(stories):,} stories with {sum(len(story.tags) for story in stories):,} tags")
    for where in args.tokenizers:
        counts = differences(where, stories)
        print(where, ", ".join(f"{what}: {count:,}" for what, count in counts.items()), flush=True)


if __name__ == "__main__":
    main()
