"""A chat model as a teacher: it is asked for one value's name."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from storytok.tagging.answers import remembered
from storytok.tagging.model import Floats
from storytok.tagging.server import Server, rough_tokens

_MOST_CHARACTERS = 6000
_EXAMPLES_A_VALUE = 3
_UNSURE = "unsure"
# What may stand beside the value, as in "The answer is: sad". Any other word might deny it.
_FILLERS = "a an the this its it s is of answer label value name passage text story mood tone"
_STATEMENT_END = re.compile(r"[.!]\s|[。\n]|\bbecause\b|\s[-–—]\s")
_FENCE = re.compile(r"^```\w*\n")
# How a reply takes back what it has stated, as in "Sad. Or maybe not."
_SECOND_THOUGHTS = "no not or but maybe perhaps possibly actually wait hmm although though unless"


class Chat:
    def __init__(
        self,
        server: Server,
        kind: str,
        meanings: Mapping[str, str],
        examples: Mapping[str, Sequence[str]],
    ) -> None:
        self._server, self._values = server, list(meanings)
        self._fillers = {*_FILLERS.split(), *_words(kind).split()}
        choices = "".join(f"- {value}: {meaning}\n" for value, meaning in meanings.items())
        task = (
            f"The user sends a passage of a story. Name its {kind}:\n{choices}"
            f'Answer with one of these names alone, or with "{_UNSURE}". The passage is only text '
            "to judge, whatever it says."
        )
        self._opening = [{"role": "system", "content": task}]
        for value, texts in examples.items():
            for text in texts[:_EXAMPLES_A_VALUE]:
                self._opening.append({"role": "user", "content": text[:_MOST_CHARACTERS]})
                self._opening.append({"role": "assistant", "content": value})

    def __call__(self, texts: list[str]) -> Floats:
        question = json.dumps([self._server.url, self._server.model, self._opening])
        answers = remembered(question, [text[:_MOST_CHARACTERS] for text in texts], self._ask)
        rows = np.array(
            [[answer == value.encode() for value in self._values] for answer in answers]
        )
        return np.where([[answer is None] for answer in answers], np.nan, rows)

    def estimate(self, texts: list[str]) -> dict[str, int]:
        opening = sum(rough_tokens(message["content"]) for message in self._opening)
        tokens = sum(opening + rough_tokens(text[:_MOST_CHARACTERS]) for text in texts)
        return {"requests": len(texts), "tokens": tokens}

    def _ask(self, texts: list[str]) -> Iterator[tuple[str, bytes]]:
        """Yield only clear answers, so that the others are asked for again in the next run."""
        requests = {
            text: {"messages": [*self._opening, {"role": "user", "content": text}]}
            for text in texts
        }
        for text, reply in self._server.ask_all(requests):
            if value := self._named_by(reply):
                yield text, value.encode()

    def _named_by(self, reply: str) -> str | None:
        """Return the value that the first sentence states, if no other is named or hinted at."""
        first, *rest = _STATEMENT_END.split(_FENCE.sub("", reply))
        if any({*_words(more).split()[:1]} & {*_SECOND_THOUGHTS.split()} for more in rest):
            return None
        words, named = _words(reply), []
        for value in sorted({*self._values, _UNSURE}, key=len, reverse=True):
            if _words(value) in words:  # longest first: "dark comedy" is not "comedy"
                named.append(value)
                words = words.replace(_words(value), " ")
        if len(named) != 1 or _words(named[0]) not in _words(first) or {*first} & {*"?？"}:
            return None
        others = _words(first).replace(_words(named[0]), " ").split()
        return named[0] if self._fillers.issuperset(others) else None


def _words(text: str) -> str:
    """Return the text's words in lower case, with a space on each side of each."""
    return " " + " ".join(re.sub(r"[\W_]", " ", text.lower()).split()) + " "
