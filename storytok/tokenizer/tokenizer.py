"""One interface over every kind of vocabulary."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import xxhash
from numpy.typing import ArrayLike, NDArray

from storytok.config import Options, TrainOptions
from storytok.controls import Controls, brief_values
from storytok.errors import StorytokError
from storytok.kinds import MARKER
from storytok.paths import Location, as_path
from storytok.story import Story
from storytok.tokenizer import batches, storage
from storytok.tokenizer.brief_ids import BriefIds
from storytok.tokenizer.file_names import SETTINGS
from storytok.tokenizer.generation import Piece, StreamDecoder, pieces_of, stories_of
from storytok.tokenizer.id_arrays import checked_ids, refuse_id
from storytok.tokenizer.markup import encode_with_controls
from storytok.tokenizer.placement import Encoded
from storytok.tokenizer.specials import ROLES, Special, Specials, spellings, stock_specials
from storytok.tokenizer.vocabulary import Vocabulary

if TYPE_CHECKING:
    import tiktoken


class Tokenizer:
    """Turns stories into ids and back. Make one with `train` or `load`."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        specials: Specials,
        controls: Controls,
        files: dict[str, bytes] | None = None,
    ) -> None:
        self.vocabulary, self.controls, self._files = vocabulary, controls, files
        self._all_specials, self._stock_specials = specials, stock_specials(specials, vocabulary)
        self._stock_size = max(vocabulary.size, *(s.id + 1 for s in self._stock_specials.values()))
        controls.taken = vocabulary.has_piece
        self._brief_ids: tuple[int, BriefIds | None] = 0, None  # as of so many controls

    @classmethod
    def train(
        cls,
        texts: Iterable[str | Story],
        vocab_size: int | None = None,
        algorithm: str | None = None,
        config: Options | Mapping[str, Any] | Location | None = None,
        **flags: Any,
    ) -> "Tokenizer":
        """Learn a vocabulary (by default 50,000 ids of BPE), and register every tag's value."""
        from storytok.tokenizer.training import prepare
        from storytok.tokenizer.training.algorithms import learn_vocabulary

        given = {"vocab_size": vocab_size, "algorithm": algorithm}
        flags |= {key: value for key, value in given.items() if value is not None}
        lesson = prepare(texts, TrainOptions.load(config, **flags))
        specials = {role: Special(n, lesson.reserved[n]) for n, role in enumerate(ROLES)}
        return cls(learn_vocabulary(lesson), specials, lesson.controls)

    @classmethod
    def load(cls, where: "Location | tiktoken.Encoding") -> "Tokenizer":
        """Open a saved folder or a dataset, or bring another's tokenizer.

        That is a `.model`, a `tokenizer.json`, a folder with one, a Hub name, or a tiktoken
        encoding (the object, or "tiktoken:NAME"). It has no controls until some are added.
        """
        return cls(*storage.load(where))

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Tokenizer":
        """Undo `to_files`."""
        return cls(*storage.from_files(files))

    def save(self, folder: Location) -> None:
        """Write a folder that `load` opens, and `AutoTokenizer.from_pretrained` too."""
        storage.write(as_path(folder), self.to_files())

    def to_files(self) -> dict[str, bytes]:
        """Return what `save` writes, by file name."""
        settings = self._settings()
        if self._files is None or self._files[SETTINGS] != settings:
            from storytok.tokenizer.export.hugging_face import hugging_face_files

            files = self.vocabulary.files(spellings(self.specials, self.controls))
            files |= hugging_face_files(
                self.vocabulary, self.specials, self.controls, self.brief_ids
            )
            self._files = files | {SETTINGS: settings}
        return dict(sorted(self._files.items()))

    @property
    def has_briefs(self) -> bool:
        return self.controls.has_briefs

    def add_briefs(self, *fields: str) -> None:
        """Register the controls and markers of briefs, and `fields` of your own. No id moves."""
        values: dict[str, list[str]] = {MARKER: []}
        if not self.has_briefs:
            spare = self.controls.spare
            needed = sum(map(len, brief_values(0).values())) + len(fields)
            # Languages leave half of the remaining spare ids to the user.
            values = brief_values(None if spare is None else max(spare - needed, 2) // 2)
            if not self.controls:
                values = {kind: [*ids] for kind, ids in Controls().items()} | values
        values[MARKER] += fields
        self.controls.update(values)

    @property
    def brief_ids(self) -> BriefIds | None:
        """The ids that briefs are made of; None for a tokenizer without them."""
        count = len(self.controls.by_id)
        if self._brief_ids[0] != count and self.has_briefs:
            borders = self.bos_id, self.eos_id, self.cont_id
            self._brief_ids = count, BriefIds.of(self.controls, self.vocab_size, borders)
        return self._brief_ids[1]

    @property
    def specials(self) -> Specials:
        """Those that a brought vocabulary lacks are its EOS, until a control is appended."""
        return self._all_specials if self.controls.by_id else self._stock_specials

    @property
    def pad_id(self) -> int:
        return self.specials["pad"].id

    @property
    def bos_id(self) -> int:
        return self.specials["bos"].id

    @property
    def eos_id(self) -> int:
        return self.specials["eos"].id

    @property
    def unk_id(self) -> int:
        return self.specials["unk"].id

    @property
    def cont_id(self) -> int:
        return self.specials["cont"].id

    @property
    def vocab_size(self) -> int:
        if self.controls.end_id is None and self.controls.by_id:
            return self.controls.next_id
        return self._stock_size

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("<u2" if self.vocab_size <= 2**16 else "<u4")

    @property
    def fingerprint(self) -> str:
        """A hash of all that decides the ids."""
        return xxhash.xxh3_128_hexdigest(self._settings())

    @property
    def piece_bytes(self) -> list[bytes]:
        """The text of each id; empty for specials and controls."""
        return [*self.vocabulary.piece_bytes, *[b""] * (self.vocab_size - self.vocabulary.size)]

    def piece_to_id(self, piece: str) -> int:
        if control := self.controls.by_spelling.get(piece):
            return control.id
        specials = {special.spelling: special.id for special in self.specials.values()}
        found = specials.get(piece, self.vocabulary.piece_ids.get(piece))
        if found is None:
            found = self.vocabulary.piece_ids.get(piece.replace(" ", "▁"))
        if found is None:
            raise StorytokError(f"{piece!r} is not a piece. To get a text's ids, call encode.")
        return found

    def id_to_piece(self, id: int) -> str:
        id = operator.index(id)  # a tensor is no key of a dict
        if not 0 <= id < self.vocab_size:
            refuse_id(id, self.vocab_size)
        if control := self.controls.by_id.get(id):
            return control.spelling
        if id < self.vocabulary.size:
            return self.vocabulary.pieces[id]
        return spellings(self.specials, self.controls)[id]

    def encode(
        self,
        text: str | Story,
        *,
        bos: bool = False,
        eos: bool = False,
        markup: bool = False,
        **controls: Any,
    ) -> list[int]:
        """Return the ids of a text, or of a story with its brief and tags.

        Any kind of control is a keyword (`emotion="sad"`, `length=200`), and so is `brief`. With
        `markup`, typed controls and specials are read as such; otherwise they are text.
        """
        try:
            if type(text) is str and not controls and not markup:
                ids = self.vocabulary.encode(text)
            else:
                ids = encode_with_controls(self, text, controls, bos=bos, markup=markup)
        except UnicodeEncodeError as error:
            _refuse_surrogate(error)
        if bos and not (markup and ids[:1] == [self.bos_id]):
            ids.insert(0, self.bos_id)
        if eos and not (markup and ids[-1:] == [self.eos_id]):
            ids.append(self.eos_id)
        return ids

    def prompt(self, text: str | Story = "", *, markup: bool = False, **controls: Any) -> list[int]:
        """Return the ids that training would show as this story's start: BOS first, and no EOS."""
        return self.encode(text, bos=True, eos=False, markup=markup, **controls)

    def encode_batch(
        self, texts: Iterable[str | Story], *, bos: bool = False, eos: bool = False
    ) -> list[NDArray[Any]]:
        """Return an array of ids for each text or story, working on all cores."""
        if isinstance(texts, str | Story):
            raise StorytokError("encode_batch takes a list of texts. For one text, call encode.")
        if isinstance(texts, Mapping):
            raise StorytokError("encode_batch takes a list of texts. Pass a dict's text column.")
        try:
            return batches.encode_batch(self, list(texts), bos=bos, eos=eos)
        except UnicodeEncodeError as error:
            _refuse_surrogate(error)

    def encode_stories(self, stories: Sequence[Story]) -> Encoded:
        """Return stories as they are stored, each from BOS to EOS, working on this thread."""
        try:
            return batches.encode_stories(self, stories)
        except UnicodeEncodeError as error:
            _refuse_surrogate(error)

    def decode(self, ids: ArrayLike, *, markup: bool = False) -> str:
        """Return the text alone or, with `markup`, with its brief, specials and controls."""
        if markup:
            stream = self.stream(markup=True)
            return stream.add(ids) + stream.finish()
        array = checked_ids(ids, self.vocab_size)
        if briefs := self.brief_ids:
            array = briefs.without_fields(array)[0]
        if self.controls.end_id is None:
            array = array[array < self.vocabulary.size]
        return self.vocabulary.decode(array)

    def decode_story(self, ids: ArrayLike) -> Story:
        """Return one story's text and brief, with a tag for each control."""
        stories = self.decode_stories(ids)
        if len(stories) > 1:
            raise StorytokError(f"These ids hold {len(stories)} stories. Call decode_stories.")
        return stories[0] if stories else Story("")

    def decode_stories(self, ids: ArrayLike) -> list[Story]:
        """Like `decode_story`, for a row or a sample in which stories follow one another."""
        return list(stories_of(self, ids))

    def stream(self, *, markup: bool = False) -> StreamDecoder:
        """Return a decoder for ids that arrive one by one."""
        return StreamDecoder(self, markup=markup)

    def pieces(
        self, text: str | Story, *, bos: bool = False, eos: bool = False, **controls: Any
    ) -> list[Piece]:
        """Return the tokens of `encode`, each with the characters that it covers."""
        ids = self.encode(text, bos=bos, eos=eos, markup=False, **controls)
        return list(pieces_of(self, batches.as_story(text).text, ids, bos=bos))

    def sample(self, text: str, *, alpha: float = 0.1, seed: int | None = None) -> list[int]:
        """Return the ids of a random segmentation, the same for the same seed.

        For BPE, `alpha` is the chance that a merge is dropped. For Unigram, segmentations are
        drawn by their probability to the power of `alpha`.
        """
        from storytok.tokenizer.sampling import sample

        return sample(self.vocabulary, _checked_text(text), alpha, seed)

    def nbest(self, text: str, n: int) -> list[list[int]]:
        """Return the ids of up to `n` segmentations under a Unigram vocabulary, best first."""
        from storytok.tokenizer.sampling import best_segmentations

        return best_segmentations(self.vocabulary, _checked_text(text), n)

    def __repr__(self) -> str:
        return f"<Tokenizer: {self.vocabulary.kind}, {self.vocab_size:,} ids>"

    def _settings(self) -> bytes:
        return storage.settings_bytes(self.vocabulary, self._all_specials, self.controls)


def _checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise StorytokError(f"The text must be a str, not {type(text).__name__}.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        _refuse_surrogate(error)
    return text


def _refuse_surrogate(error: UnicodeEncodeError) -> NoReturn:
    around = error.object[max(0, error.start - 20) : error.end]
    raise StorytokError(
        f"The text {around!a} holds half of a surrogate pair, which is not a character. "
        "Mend it where it was cut or decoded."
    ) from None
