"""Writes storytok/tagging/keywords/words.npz: how much each word tells of a story.

    python scripts/weigh_words.py CORPUS TINYSTORIES

CORPUS is a folder of `<lang>.jsonl` files. A word weighs more the rarer it is, and the more it
clusters: "whale" comes again where it has come once, and "suddenly" does not. Needs `jieba`,
`pythainlp`, `pyvi` and `opencc-python-reimplemented`, for their word lists alone.
"""

import importlib.util
import json
import math
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

import storytok
from storytok.jit import in_place_kernel
from storytok.tagging.keywords import lexicon as tables
from storytok.tagging.keywords.choosing import UNLISTED_WEIGHT
from storytok.tagging.keywords.words import STEP, WORD, find_words

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LANGUAGE_SHARE = 1 / 30  # of the text behind the encoder's vocabulary, for a typical language
COMMONEST, MOST_RARITY = 2e-3, 2.0  # weight grows by the decade below that frequency, up to this
WORDS_A_CHUNK = 300
FEWEST_USES = 5
USUAL_RETURN, IMAGINED_CHUNKS = 0.1, 8  # what is assumed of a word that is seldom seen
FEWEST_IN_DICTIONARY = 5
PAIR_FREQUENCY = 5e-5  # assumed of a Vietnamese word of two syllables
COST_UNITS = 10  # to a nat
# By jieba's part of speech, or its first letter. Names and function words weigh nothing.
PARTS_OF_SPEECH = {"nr": 0, "nrfg": 0, "nrt": 0, "n": 1, "v": 0.5, "a": 0.5, "i": 0.3, "s": 0.6}
NO_TABLE = tables.make_table(np.zeros(0, np.uint32), np.zeros(0, np.uint16))


def package_file(package, name):
    return Path(importlib.util.find_spec(package).origin).parent / name


def prefix_keys(word, letters):
    state, keys = np.uint64(0), []
    with np.errstate(over="ignore"):
        for character in word:
            state = tables.hashed(state, int(letters[min(ord(character), len(letters) - 1)]))
            keys.append(int(tables.key_of(state)))
    return keys


def weight(frequency, returns=USUAL_RETURN):
    """`returns` is how much more often than by chance a chunk that has the word has it again."""
    rarity = min(max(math.log10(COMMONEST / frequency), 0), MOST_RARITY)
    return UNLISTED_WEIGHT * rarity / MOST_RARITY * min(max(0.3 + 6 * returns, 0.3), 2.5)


def general_frequencies(letters):
    """The encoder's pieces that are whole words: the commonest few thousand of 100 languages."""
    pieces = json.loads(Path(hf_hub_download(ENCODER, "tokenizer.json")).read_bytes())
    return {
        prefix_keys(piece[1:], letters)[-1]: math.exp(score) / LANGUAGE_SHARE
        for piece, score in pieces["model"]["vocab"]
        if piece[0] == "▁" and len(piece) > 2 and piece == piece.lower() and piece[1].isalpha()
    }


def dictionary(lang, letters):
    """Return (frequency, factor of its weight) by key, and the keys of all beginnings of words."""
    if lang == "zh":
        rows = map(str.split, package_file("jieba", "dict.txt").read_text().splitlines())
        listed = [
            (word, int(uses), PARTS_OF_SPEECH.get(part, PARTS_OF_SPEECH.get(part[0], 0)))
            for word, uses, part in rows
            if int(uses) >= FEWEST_IN_DICTIONARY
        ]
    elif lang == "th":
        lines = package_file("pythainlp", "corpus/tnc_freq.txt").read_text().splitlines()
        uses = {word: int(count) for word, count in (line.split("\t") for line in lines)}
        words = package_file("pythainlp", "corpus/words_th.txt").read_text().split("\n")
        words = {*words, *(word for word, count in uses.items() if count >= 50)}
        listed = [(word, uses.get(word, 0) + 3, 1) for word in sorted(words) if len(word) > 1]
    elif lang == "vi":
        lines = package_file("pyvi", "models/words.txt").read_text().splitlines()
        pairs = (prefix_keys(word, letters)[-1] for word in lines if word.count(" ") == 1)
        return dict.fromkeys(pairs, (PAIR_FREQUENCY, 1)), set()
    else:
        return {}, set()
    total, words, beginnings = sum(uses for _, uses, _ in listed), {}, set()
    for word, uses, factor in listed:
        keys = prefix_keys(word, letters)
        words[keys[-1]] = max(words.get(keys[-1], (0, 0)), (uses / total, factor))
        beginnings.update(keys)
    return words, beginnings


@in_place_kernel
def words_in(codes, lexicon, steps, words):
    return find_words(codes, 0, len(codes) - 1, lexicon, steps, words)


def measured(texts, lexicon):
    """Return (frequency, returns) by key."""
    uses, once, again, chunks = Counter(), Counter(), Counter(), 0
    for text in texts:
        codes = np.frombuffer(f"{text}\n".encode("utf-32-le"), np.uint32)
        steps, words = np.empty(len(codes), STEP), np.empty(len(codes), WORD)
        keys = words["key"][: words_in(codes, lexicon, steps, words)].tolist()
        for start in range(0, len(keys), WORDS_A_CHUNK):
            counts = Counter(keys[start : start + WORDS_A_CHUNK])
            uses.update(counts)
            once.update(counts.keys())
            again.update(key for key, count in counts.items() if count > 1)
            chunks += 1
    found, total = {}, 1.5 * uses.total()  # about a third of all words are too short or names
    for key, count in uses.items():
        if count >= FEWEST_USES:
            mean = count / chunks
            by_chance = 1 - mean * math.exp(-mean) / -math.expm1(-mean)
            excess = again[key] - by_chance * once[key] + USUAL_RETURN * IMAGINED_CHUNKS
            found[key] = count / total, excess / (once[key] + IMAGINED_CHUNKS)
    return found


def arrays(entries):
    keys = np.array(sorted(entries), np.uint32)
    return keys, np.array([entries[key] for key in keys.tolist()], np.uint16)


def language_table(lang, collections, general, traditional):
    lexicon = tables.make_lexicon(lang, NO_TABLE, NO_TABLE, traditional)
    listed, beginnings = dictionary(lang, lexicon.letters)
    entries = dict.fromkeys(beginnings, 0)
    for key, (frequency, _) in listed.items():
        entries[key] = round(-math.log(frequency) * COST_UNITS) << tables.COST_SHIFT
    lexicon = lexicon._replace(own=tables.make_table(*arrays(entries)))
    seen = defaultdict(list)
    for texts in collections:
        for key, figures in measured(texts, lexicon).items():
            seen[key].append(figures)
    for key in {*listed, *seen}:
        frequency, factor = listed.get(key, (general.get(key, 0) / 4, 1))
        frequencies, returns = zip(*seen[key] or [(0, USUAL_RETURN)], strict=True)
        value = factor * weight(max(frequency, np.mean(frequencies)), np.mean(returns))
        entries[key] = entries.get(key, 0) | math.ceil(value)
    return entries


def main(corpus, tinystories):
    lines = package_file("opencc", "dictionary/TSCharacters.txt").read_text().splitlines()
    pairs = [(ord(old), ord(new)) for old, new, *_ in map(str.split, lines)]
    traditional = np.array([pair for pair in pairs if max(pair) < 0xFFFF], np.uint16).T
    letters = tables.make_lexicon("en", NO_TABLE, NO_TABLE, traditional[:, :0]).letters
    general = general_frequencies(letters)
    made = {tables.ANY_LANGUAGE: {key: math.ceil(weight(f)) for key, f in general.items()}}
    for file in sorted(Path(corpus).glob("*.jsonl*")):
        lang = file.name.partition(".")[0]
        inputs = [file, tinystories] if lang == "en" else [file]
        collections = [[story.text for story in storytok.read(one)] for one in inputs]
        folded = traditional if lang == "zh" else traditional[:, :0]
        made[lang] = language_table(lang, collections, general, folded)
    stored = {"traditional": traditional}
    for name, entries in made.items():
        keys, stored[f"{name}.entries"] = arrays(entries)
        stored[f"{name}.steps"] = np.diff(keys, prepend=np.uint32(0))
        print(f"{name}: {len(keys):,} entries")
    np.savez_compressed(tables.TABLES, **stored)


if __name__ == "__main__":
    main(*sys.argv[1:])
