"""One interface over every kind of vocabulary."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import xxhash
from numpy.typing import ArrayLike, NDArray

from storytok.config import Options, TrainOptions
from storytok.controls import Controls
from storytok.errors import StorytokError
from storytok.paths import Location, as_path
from storytok.story import Story
from storytok.tokenizer import batches, storage
from storytok.tokenizer.file_names import SETTINGS
from storytok.tokenizer.generation import Piece, StreamDecoder, pieces_of, stories_of
from storytok.tokenizer.id_arrays import checked_ids
from storytok.tokenizer.id_table import IdTable
from storytok.tokenizer.markup import encode_with_controls
from storytok.tokenizer.placement import Encoded
from storytok.tokenizer.specials import ROLES, Special, Specials, spellings
from storytok.tokenizer.vocabulary import Vocabulary

if TYPE_CHECKING:
    import tiktoken


class Tokenizer(IdTable):
    """Turns stories into ids and back. Make one with `train` or `load`."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        specials: Specials,
        controls: Controls,
        files: dict[str, bytes] | None = None,
    ) -> None:
        super().__init__(vocabulary, specials, controls)
        self._files, self._warned = files, False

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
        training = prepare(texts, TrainOptions.load(config, **flags))
        specials = {role: Special(n, training.reserved[n]) for n, role in enumerate(ROLES)}
        return cls(learn_vocabulary(training), specials, training.controls)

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
    def fingerprint(self) -> str:
        """A hash of all that decides the ids."""
        return xxhash.xxh3_128_hexdigest(self._settings())

    def warn_if_slow(self) -> None:
        """Say, once, if a library encodes with this vocabulary where faster code usually does."""
        if not self._warned and (reason := self.vocabulary.slow_path):
            self._warned = True
            logging.getLogger("storytok").warning(
                f"This tokenizer takes a slow path, since {reason}: expect about a tenth of the "
                "usual speed. The ids are the same."
            )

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
        self.warn_if_slow()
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
