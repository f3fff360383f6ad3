"""The shapes of `tokenizer.json` that popular models have are fast, and give the library's ids."""

import json
import pickle
import random

import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from tokenizers import AddedToken, Regex, decoders, models, normalizers, trainers
from tokenizers import pre_tokenizers as cutters

from storytok import Story, Tag, Tokenizer
from storytok.tokenizer.libraries import JsonVocabulary
from storytok.tokenizer.libraries.layout import merges_of

LLAMA_3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
TEKKEN = (
    rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}*{LOWER}+|[^\r\n\p{{L}}\p{{N}}]?{UPPER}+{LOWER}*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
BITS = [
    *[" ", "  ", "\n", "\n\n", "\t", "the", " The", "'s", "12", "²", "〇", "३", "狐狸", "🦊", "."],
    *["e\u0301", "\u0338", "<tool>", "</s>", "\x04", "\U00050000", "▁", "\0"],
]


def byte_level(texts, pattern, normalizer=None, **options):
    made = tokenizers.Tokenizer(models.BPE(**options))
    split = cutters.Split(Regex(pattern), "isolated")
    made.pre_tokenizer = cutters.Sequence([split, cutters.ByteLevel(False, use_regex=False)])
    made.normalizer, made.decoder = normalizer, decoders.ByteLevel()
    alphabet = cutters.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=1500, initial_alphabet=alphabet, show_progress=False)
    made.train_from_iterator(texts, trainer)
    return made


def byte_fallback(texts, normalizer=None, cutter=None, words=(), every_split=True):
    draft = tokenizers.Tokenizer(models.BPE())
    draft.pre_tokenizer = cutters.Metaspace()
    draft.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=2500, show_progress=False))
    model = json.loads(draft.to_str())["model"]
    learned = [*model["vocab"], "▁▁", "▁▁▁", "▁▁▁▁", ".▁The"]
    pieces = dict.fromkeys(["<unk>", *(f"<0x{byte:02X}>" for byte in range(256)), *learned, *words])
    merges = merges_of(learned) if every_split else list(map(tuple, model["merges"]))
    vocab = {piece: id for id, piece in enumerate(pieces)}
    made = tokenizers.Tokenizer(models.BPE(vocab, merges, unk_token="<unk>", byte_fallback=True))
    made.normalizer, made.pre_tokenizer = normalizer, cutter
    made.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
    made.add_tokens([AddedToken(word, normalized=False) for word in words])
    return made


def make(shape, texts):
    replace = normalizers.Replace(" ", "▁")
    match shape:
        case "smollm2":
            path = hf_hub_download("HuggingFaceTB/SmolLM2-135M", "tokenizer.json")
            return tokenizers.Tokenizer.from_file(path)
        case "llama 3":
            return byte_level(texts, LLAMA_3, ignore_merges=True)
        case "qwen":
            return byte_level(texts, LLAMA_3.replace("{1,3}", ""), normalizers.NFC())
        case "tekken":
            return byte_level(texts, TEKKEN, ignore_merges=True)
        case "gemma":
            idle = cutters.Split(" ", "merged_with_previous")
            return byte_fallback(texts, replace, idle, ["\n", "\n\n", "▁▁", "\t"])
        case "mistral":
            return byte_fallback(texts, None, cutters.Metaspace("▁", "first", split=False))
        case "llama 2":
            return byte_fallback(texts, normalizers.Sequence([normalizers.Prepend("▁"), replace]))
        case "own merges":
            return byte_fallback(texts, None, cutters.Metaspace(split=False), every_split=False)


@pytest.mark.parametrize(
    "shape", ["smollm2", "llama 3", "qwen", "tekken", "gemma", "mistral", "llama 2", "own merges"]
)
def test_a_popular_shape_is_fast_and_exact(stories, tmp_path, caplog, shape):
    rng, texts = random.Random(0), [story.text for story in stories]
    theirs = make(shape, texts[::2])
    theirs.add_tokens([AddedToken("<tool>", normalized=False)])
    theirs.add_special_tokens(["</s>"])
    theirs.encode_special_tokens = True
    theirs.save(str(tmp_path / "tokenizer.json"))
    tok = pickle.loads(pickle.dumps(Tokenizer.load(tmp_path)))
    texts += ["".join(rng.choices(BITS, k=rng.randrange(7))) for _ in range(600)]
    expected = [one.ids for one in theirs.encode_batch_fast(texts, add_special_tokens=False)]
    assert [ids.tolist() for ids in tok.encode_batch(texts)] == expected
    assert list(map(tok.encode, texts)) == expected
    assert "slow path" not in caplog.text

    tok.controls.add("emotion", "sad")
    slow = JsonVocabulary((tmp_path / "tokenizer.json").read_bytes(), {})
    slow = Tokenizer(slow, tok.specials, tok.controls)
    tagged = [Story(one, tags=[Tag("emotion", "sad", rng.randint(0, len(one)))]) for one in texts]
    assert tok.encode_stories(tagged).ids.tolist() == slow.encode_stories(tagged).ids.tolist()


def test_a_slow_path_is_named_once(stock, caplog):
    tok = stock("t5")
    for _ in range(2):
        tok.encode_batch(["Once"])
    assert caplog.text.count("slow path, since it is Unigram") == 1
