"""Ordering stories from a model."""

import logging
import secrets
from collections.abc import Sequence
from typing import Any

from storytok import kinds
from storytok.controls import Control
from storytok.errors import StorytokError, suggestion
from storytok.finetuning.layouts import layout_of
from storytok.finetuning.models import load_model
from storytok.finetuning.preparing import (
    CausalModel,
    check_vocabulary,
    never_written,
    recorded,
    rows_of,
)
from storytok.finetuning.sampling import Closing, Cue, Order, Sampling, sample
from storytok.loading.options import whole_number
from storytok.paths import Location
from storytok.story import Story, control_name
from storytok.tokenizer import Tokenizer

_USUAL_WORDS = 200  # for a plan or a limit, when no length is ordered
_MOST_TOKENS_A_WORD = 4
# These say where the text is, not what is wished for, so guidance does not push them further.
_NOT_GUIDED = "language", "chapter", "structure", "character"
_NO_INLINE_CONTROLS = (
    "This model was trained in its chat template, where a story has no controls to hold or to "
    "plan, and none for an emotion or a speaker. Order a mood, an ending and a cast instead."
)
_log = logging.getLogger("storytok")


class Writer:
    """A model with its tokenizer.

    >>> story = Writer.load("model").write(mood="sad", brief={"cast": {"protagonist": "Mimi"}})
    """

    def __init__(self, model: CausalModel, tok: Tokenizer) -> None:
        check_vocabulary(model, tok)
        if rows_of(model) < tok.vocab_size:
            raise StorytokError(
                "The model has no rows for this tokenizer's controls. Train it first, with "
                "storytok finetune."
            )
        self.model, self.tok = model, tok
        self.layout = layout_of(tok, recorded(model).get("chat", False))

    @classmethod
    def load(cls, where: Location) -> "Writer":
        """Open a folder or Hub name that has a model and its tokenizer."""
        model = load_model(where)
        return cls(model, Tokenizer.load(where))

    def write(self, text: str = "", **options: Any) -> Story:
        """Return one story. It takes the arguments of `write_many`."""
        return self.write_many(1, text, **options)[0]

    def write_many(
        self,
        count: int,
        text: str = "",
        *,
        markup: bool = False,
        hold: str | None = None,
        plan: Sequence[str] = (),
        guidance: float = Sampling.guidance,
        temperature: float = Sampling.temperature,
        top_k: int = Sampling.top_k,
        max_tokens: int | None = None,
        seed: int | None = None,
        **controls: Any,
    ) -> list[Story]:
        """Return `count` stories for one order. Each one's `meta["ended"]` is false if it was cut.

        Args:
            text, markup, controls: The story's opening, its controls and `brief`, as for
                `Tokenizer.prompt`.
            hold: A value such as "sad", which starts here and which the model may not leave.
            plan: Sections that share the length equally, each with one value or several:
                `["intro", "climax+tense", "resolution+happy"]`.
            guidance: How hard to push towards the order. 1 is plain sampling.
        """
        sampling = Sampling(guidance, temperature, top_k)
        opening = self.tok.decode_story(self.tok.prompt(text, markup=markup, **controls))
        if self.layout.is_chat and any(tag.kind in kinds.OPENING_VALUES for tag in opening.tags):
            raise StorytokError(_NO_INLINE_CONTROLS)
        order = self.order(opening, hold=hold, plan=plan, max_tokens=max_tokens)
        self._warn_of_unseen(order)
        seed = secrets.randbits(32) if seed is None else whole_number("seed", seed, least=0)
        orders = [order] * whole_number("count", count, least=1)
        stories = []
        start = self.tok.prompt(opening) if self.layout.is_chat else order.prompt
        for ids in sample(self.model, self.layout, orders, sampling, seed):
            ended = ids[-1] == self.layout.stop_id
            story = self.tok.decode_story(start + ids[: len(ids) - ended])
            stories.append(story.replace(meta={"seed": seed, "ended": ended}))
        if max_tokens is None and not all(story.meta["ended"] for story in stories):
            _log.warning("A story was cut at the limit of tokens.")
        return stories

    def order(
        self,
        opening: Story,
        *,
        hold: str | None = None,
        plan: Sequence[str] = (),
        max_tokens: int | None = None,
    ) -> Order:
        """Return what `sample` needs to go on from a story's brief, tags and text."""
        lengths = [tag.value for tag in opening.tags if tag.kind == "length"]
        words = int(lengths[0]) if lengths and lengths[0].isdecimal() else _USUAL_WORDS
        if max_tokens is None:
            max_tokens = _MOST_TOKENS_A_WORD * max(words, _USUAL_WORDS)
        held = self._controls(hold or "")
        sections = [*map(self._controls, plan.split(",") if isinstance(plan, str) else plan)] or [
            []
        ]
        if both := {one.kind for one in held} & {one.kind for part in sections for one in part}:
            raise StorytokError(f"The {min(both)} cannot both be held and follow the plan.")
        sections[0] += held
        cues = [self._cue(words * n // len(sections), part) for n, part in enumerate(sections)]
        ruled = {control.kind for part in sections for control in part}
        # The first cue takes the place of the controls of its kinds at the text's end.
        end = len(opening.text)
        tags = [tag for tag in opening.tags if tag.kind not in ruled or tag.start < end]
        unguided = [tag for tag in tags if tag.kind in _NOT_GUIDED]
        return Order(
            prompt=[*self.layout.prompt(opening.replace(tags=tags)), *cues[0].ids],
            contrast=[*self.layout.prompt(Story(opening.text, tags=unguided)), *cues[0].contrast],
            max_tokens=whole_number("max_tokens", max_tokens, least=1),
            banned=[id for kind in ruled for id in self.tok.controls[kind].values()],
            cues=[cue for cue in cues[1:] if cue.ids],
            closing=None if ruled else self._closing(opening),
        )

    def _closing(self, opening: Story) -> Closing | None:
        """A small model heeds an emotion beside it far better than an ending in its brief."""
        ending = next((tag.value for tag in opening.tags if tag.kind == "ending"), None)
        emotions, sections = (dict(self.tok.controls.get(k, ())) for k in ("emotion", "structure"))
        ids = [*map(sections.get, kinds.SECTIONS[-2:]), emotions.get(ending or "")]
        ids.append(emotions.get(kinds.OPENING_VALUES["emotion"]))
        known = [id for id in ids if id and id not in recorded(self.model).get("unseen", ())]
        if self.layout.is_chat or len(known) < len(ids):
            return None
        return Closing(known[:2], known[2], known[3], list(emotions.values()))

    def _warn_of_unseen(self, order: Order) -> None:
        asked = {*order.prompt, *(id for cue in order.cues for id in cue.ids)}
        if unseen := sorted(asked.intersection(recorded(self.model).get("unseen", ()))):
            spellings = " ".join(map(self.tok.id_to_piece, unseen))
            _log.warning(f"Training never showed the model {spellings}, so it may not obey.")

    def _cue(self, words: int, controls: list[Control]) -> Cue:
        order = list(self.tok.controls)
        controls = sorted(controls, key=lambda control: order.index(control.kind))
        emotions = dict(self.tok.controls.get("emotion", ()))
        calm = emotions.get(kinds.OPENING_VALUES["emotion"])
        contrast = [calm if one.kind == "emotion" and calm else one.id for one in controls]
        return Cue(words, [control.id for control in controls], contrast)

    def _controls(self, section: str) -> list[Control]:
        """Read "climax+tense", or "genre:fable" where two kinds share a value."""
        if not isinstance(section, str):
            raise StorytokError(f"A section is text, like 'climax+tense', not {section!r}.")
        if section and self.layout.is_chat:
            raise StorytokError(_NO_INLINE_CONTROLS)
        never = set(never_written(self.tok))
        inline = [one for one in self.tok.controls.by_id.values() if one.id not in never]
        named = {one.value: one for one in reversed(inline)}
        known = named | {control_name(f"{one.kind}:{one.value}"): one for one in inline}
        names = [control_name(name) for name in section.split("+") if name.strip()]
        for name in names:
            if name not in known:
                raise StorytokError(
                    f"There is no control {name!r} to hold or to plan.{suggestion(name, named)} "
                    f"Choose from: {', '.join(reversed(named)) or '(none)'}."
                )
        return [known[name] for name in names]
