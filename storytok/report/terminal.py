"""Stories and batches as coloured text. Nothing in a story is read as markup or obeyed."""

from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from rich.text import Text

from storytok.report.figures import padding_lengths
from storytok.text.escaping import printable
from storytok.tokenizer import Tokenizer

if TYPE_CHECKING:
    from storytok.loading import Batch

_KIND_STYLES = {"style": "magenta", "structure": "cyan", "emotion": "yellow", "character": "green"}
_OTHER_KIND, _SPECIAL, _ASIDE = "blue", "bold", "dim"
MASKED = "⟦⟧"


def story_text(ids: NDArray[Any], tokenizer: Tokenizer) -> Text:
    styles = {special.id: _SPECIAL for special in tokenizer.specials.values()}
    for id, control in tokenizer.controls.by_id.items():
        styles[id] = f"bold {_KIND_STYLES.get(control.kind, _OTHER_KIND)}"
    stream, text = tokenizer.stream(markup=True), Text()
    for style, run in groupby(ids.tolist(), styles.get):
        text.append(printable(stream.add(list(run))), style)
    return text.append(printable(stream.finish()))


def batch_text(batch: "Batch", tokenizer: Tokenizer) -> Text:
    """Each row's stories apart, with what is not a target between the `MASKED` marks."""
    ids, labels, positions = (batch[key].numpy() for key in ("input_ids", "labels", "position_ids"))
    text, width = Text(), ids.shape[1]
    for row, padding in enumerate(padding_lengths(labels).tolist()):
        filled = width - padding
        text.append(f"━━ row {row}: {(labels[row] >= 0).sum():,} targets\n", "bold")
        for start, stop in pairwise([*np.flatnonzero(positions[row, :filled] == 0), filled]):
            text.append(f"── columns {start}–{stop - 1}\n", _ASIDE)
            body = start + int((labels[row, start:stop] >= 0).argmax())
            text.append(MASKED[0], _ASIDE).append(story_text(ids[row, start:body], tokenizer))
            text.append(MASKED[1], _ASIDE).append(story_text(ids[row, body:stop], tokenizer))
            text.append("\n")
        if padding:
            pad = printable(tokenizer.id_to_piece(tokenizer.pad_id))
            text.append(f"── padding: {MASKED[0]}{pad} × {padding:,}{MASKED[1]}\n", _ASIDE)
    return text
