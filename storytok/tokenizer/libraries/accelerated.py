"""A `tokenizer.json` whose ids come from faster code than the `tokenizers` library."""

from collections.abc import Sequence

import numpy as np

from storytok.tokenizer.libraries.tokenizer_json import JsonVocabulary
from storytok.tokenizer.vocabulary import Tokens, Vocabulary, Widths


class AcceleratedVocabulary(JsonVocabulary):
    """Nearly every text comes back from its ids, so the library is asked about the others only."""

    def encode_widths(self, texts: Sequence[str]) -> tuple[Tokens, Widths]:
        tokens, widths = Vocabulary.encode_widths(self, texts)
        irregular = [] if self.exact else [number for number, _ in self._irregular(texts, tokens)]
        if not irregular:
            return tokens, widths
        table = widths.table[widths.keys]
        for number in irregular:
            start, end = tokens.offsets[number : number + 2]
            table[start:end] = super().encode_widths([texts[number]])[1].table
            table[start:end][:1] += 2 * widths.prefix
        return tokens, Widths(table, np.arange(len(table), dtype=np.uint32), widths.prefix)
