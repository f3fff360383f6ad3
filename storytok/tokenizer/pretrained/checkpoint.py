"""One of our tokenizers after transformers' `save_pretrained`, which drops storytok's own files."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from storytok.controls import FIRST_ID, Controls
from storytok.errors import StorytokError
from storytok.tokenizer.bpe.model_writing import lossless_model
from storytok.tokenizer.libraries import JsonVocabulary, json_vocabulary, model_vocabulary
from storytok.tokenizer.libraries.layout import without_ids_from
from storytok.tokenizer.specials import (
    ROLES,
    Parts,
    Special,
    completed_specials,
    is_appended_spelling,
    spare_spelling,
)
from storytok.tokenizer.vocabulary import Vocabulary

Listed = Sequence[tuple[str, str, str]]  # each control's kind, value and spelling


def recovered(export: JsonVocabulary, listed: Listed) -> Parts:
    """Return the tokenizer that was exported as this `tokenizer.json`."""
    ids, pieces = export.piece_ids, export.pieces
    listed = sorted(listed, key=lambda control: ids.get(control[2], -1))
    first = ids.get(listed[0][2], -1)
    end = first + len(listed)
    if first < 0 or list(pieces[first:end]) != [spelling for _, _, spelling in listed]:
        raise _edited()
    if first == FIRST_ID:
        while end < len(pieces) and pieces[end] == spare_spelling(end):
            end += 1
        controls = Controls({}, end_id=end)
        vocabulary = _learned(export, end)
        specials = {role: Special(id, pieces[id]) for id, role in enumerate(ROLES)}
    else:
        controls, size = Controls({}, first_id=first), first
        while size > first - len(ROLES) and is_appended_spelling(pieces[size - 1]):
            size -= 1
        vocabulary = _with_ids_below(size, export, export.config)
        specials = completed_specials(vocabulary)
        if specials["cont"].id != first - 1:
            raise _edited()
    for control in listed:
        controls.restore(*control)
    return Parts(vocabulary, specials, controls)


def _learned(export: JsonVocabulary, reserved: int) -> Vocabulary:
    """Write the `.model` file again, if there was one: the fingerprint is then the same too."""
    model, pieces = export.layout["model"], export.pieces
    if not model.get("byte_fallback"):
        return _with_ids_below(export.size, export, {})
    size = len(model["vocab"])
    added = {token["id"]: token for token in export.layout["added_tokens"] if token["id"] < size}
    whole = [token["content"] for token in added.values() if not token["special"]]
    learned = [pieces[id] for id in range(reserved + 256, size) if id not in added]
    if export.algorithm == "BPE":
        scores = {piece: -float(rank) for rank, piece in enumerate(learned)}
    else:
        known = dict(model["vocab"])
        scores = {piece: known[piece] for piece in learned}
    algorithm = export.algorithm.lower()
    return model_vocabulary(lossless_model(algorithm, pieces[:reserved], scores, whole))


def _with_ids_below(size: int, export: JsonVocabulary, config: Mapping[str, Any]) -> Vocabulary:
    gone = export.pieces[size:]
    config = {key: value for key, value in config.items() if value not in gone}
    return json_vocabulary(msgspec.json.encode(without_ids_from(export.layout, size)), config)


def _edited() -> StorytokError:
    return StorytokError(
        "its specials and controls are not where storytok put them. Load the folder that storytok "
        "saved."
    )
