"""A Hugging Face model as a teacher. Its architecture decides how it is asked.

- An entailment model says whether "This text is <meaning>." follows from the text.
- Any other classifier answers with its own labels, which the values or their meanings name.
- A sentence encoder learns a small head from the examples or, with none, from the meanings.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import xxhash

from storytok.errors import StorytokError, import_extra
from storytok.story import control_name
from storytok.tagging.answers import remembered
from storytok.tagging.model import Floats, softmax
from storytok.tagging.regression import fit_softmax

_MOST_TOKENS = 256
_MOST_CHARACTERS = 10_000
_BATCH = 16
_HEAD_PENALTY = 0.3
_SIMILARITY_SCALE = 20  # turns cosines into scores


def hub_judge(
    model: "HubModel", meanings: Mapping[str, str], examples: Mapping[str, Sequence[str]]
) -> Callable[[list[str]], Floats]:
    if not model.is_classifier:
        return _by_embedding(model, meanings, examples)
    labels = model.labels
    if "entailment" in labels:
        return _by_entailment(model, meanings, labels.index("entailment"))
    return _by_own_labels(model, meanings, labels)


def _by_entailment(
    model: "HubModel", meanings: Mapping[str, str], entailment: int
) -> Callable[[list[str]], Floats]:
    def judge(texts: list[str]) -> Floats:
        claims = [f"This text is {meaning}." for meaning in meanings.values()]
        return softmax(np.column_stack([model.run(texts, c)[:, entailment] for c in claims]))

    return judge


def _by_own_labels(
    model: "HubModel", meanings: Mapping[str, str], labels: list[str]
) -> Callable[[list[str]], Floats]:
    names = [
        {value, *map(control_name, re.split(r",| or ", meaning))}
        for value, meaning in meanings.items()
    ]
    belongs = np.array([[label in own for own in names] for label in labels])
    if not belongs.any():
        raise StorytokError(
            f"{model.name} answers with {', '.join(labels)}, and none is among the teacher's "
            f"values. Use those, or map yours to them: values: {{{next(iter(meanings))}: "
            f"{labels[0]}, ...}}."
        )

    def judge(texts: list[str]) -> Floats:
        scores = model.run(texts)
        if model.config.get("problem_type") == "multi_label_classification":
            shares: Floats = 1 / (1 + np.exp(-scores))
        else:
            shares = softmax(scores)
        by_value: Floats = shares @ belongs
        return by_value.clip(0, 1)

    return judge


def _by_embedding(
    model: "HubModel", meanings: Mapping[str, str], examples: Mapping[str, Sequence[str]]
) -> Callable[[list[str]], Floats]:
    def embed(texts: list[str]) -> Floats:
        vectors = model.run(texts)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.column_stack([vectors, np.ones(len(texts))])

    if not any(examples.values()):
        head = embed(list(meanings.values())).T * _SIMILARITY_SCALE
    else:
        groups = [examples.get(value) or [meaning] for value, meaning in meanings.items()]
        inputs = embed([text for group in groups for text in group])
        targets = np.repeat(np.eye(len(groups)), list(map(len, groups)), axis=0)
        # A few examples count for as much as a few hundred, or the head would never be sure.
        targets *= max(1, 200 / len(targets))
        prior = np.zeros((inputs.shape[1], len(groups)))
        penalties = np.full(len(prior), _HEAD_PENALTY)
        head = fit_softmax(inputs.__matmul__, inputs.T.__matmul__, targets, prior, penalties)
    return lambda texts: softmax(embed(texts) @ head)


class HubModel:
    """Gives a classifier's logits or an encoder's vector. Weights load only if needed."""

    def __init__(self, name: str) -> None:
        self.name = name
        folder = Path(name).expanduser()
        self._source = str(folder) if folder.is_dir() else name
        with self._explained():
            # An encoder made with sentence-transformers lists its layers in a file of their own.
            modules = self._file("modules.json")
            config_file = self._file("config.json")
            self.config: dict[str, Any] = (
                json.loads(config_file.read_bytes()) if config_file else {}
            )
            described = modules or config_file
            if not described:
                raise ValueError("It has no config.json.")
        # A folder's files can change under the same name; on the Hub, each change is a commit.
        self._revision = None if folder.is_dir() else described.parent.name
        self.version = self._revision or _folder_hash(folder)
        architecture = "".join(self.config.get("architectures") or ())
        self.is_classifier = "SequenceClassification" in architecture
        if not modules and re.search("CausalLM|LMHead|ConditionalGeneration", architecture):
            raise StorytokError(
                f"{name} writes text. To use it as a teacher, serve it behind an "
                "OpenAI-compatible URL and give that as `url`."
            )

    @property
    def labels(self) -> list[str]:
        named = self.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        return [control_name(named[number]) for number in sorted(named, key=int)]

    def run(self, texts: list[str], claim: str | None = None) -> Floats:
        def ask(new: list[str]) -> Iterator[tuple[str, bytes]]:
            new = sorted(new, key=len)
            for first in range(0, len(new), _BATCH):
                batch = new[first : first + _BATCH]
                rows = self._classify(batch, claim) if self.is_classifier else self._embed(batch)
                yield from zip(batch, (row.astype("<f4").tobytes() for row in rows), strict=True)

        texts = [text[:_MOST_CHARACTERS] for text in texts]
        answers = remembered(json.dumps([self.version, claim]), texts, ask)
        return np.array([np.frombuffer(answer or b"", "<f4") for answer in answers], dtype=float)

    def _embed(self, texts: list[str]) -> Any:
        return self._encoder.encode(texts, show_progress_bar=False)

    def _classify(self, texts: list[str], claim: str | None) -> Any:
        import torch

        tokenizer, network = self._classifier
        inputs = tokenizer(
            texts,
            None if claim is None else [claim] * len(texts),
            padding=True,
            truncation="only_first",
            max_length=min(_MOST_TOKENS, tokenizer.model_max_length),
            return_tensors="pt",
        ).to(network.device)
        with torch.inference_mode():
            return network(**inputs).logits.float().cpu().numpy()

    @cached_property
    def _encoder(self) -> Any:
        return self._load(_library("sentence_transformers").SentenceTransformer)

    @cached_property
    def _classifier(self) -> tuple[Any, Any]:
        library = _library("transformers")
        network = self._load(library.AutoModelForSequenceClassification.from_pretrained)
        network.to("cuda" if _library("torch").cuda.is_available() else "cpu")
        return self._load(library.AutoTokenizer.from_pretrained), network.eval()

    def _load(self, load: Callable[..., Any]) -> Any:
        _library("transformers").logging.disable_progress_bar()
        with self._explained():
            return load(self._source, revision=self._revision, trust_remote_code=False)

    def _file(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        if Path(self._source).is_dir():
            return file if (file := Path(self._source, name)).is_file() else None
        try:
            return Path(hf_hub_download(self._source, name))
        except errors.EntryNotFoundError:
            return None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise StorytokError(
                f"Cannot load the teacher {self.name!r}. Give a Hugging Face name or a folder. "
                f"({cause})"
            ) from error


def _library(name: str) -> ModuleType:
    return import_extra(name, extra="transformers", purpose="This teacher")


def _folder_hash(folder: Path) -> str:
    """Hash a model's files, and its layers' folders such as `1_Pooling`, but no checkpoints."""
    digest = xxhash.xxh3_128()
    for file in filter(Path.is_file, sorted([*folder.glob("*"), *folder.glob("[0-9]*_*/*")])):
        digest.update(os.fsencode(file.relative_to(folder)))
        with file.open("rb") as opened:
            while block := opened.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
