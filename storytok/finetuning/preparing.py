"""Making a `transformers` model ready for a tokenizer and its packed batches."""

from typing import Any

import torch
import xxhash

from storytok.errors import StorytokError
from storytok.finetuning.wording import describing_words
from storytok.loading.batch import Batch, story_bounds
from storytok.tokenizer import Tokenizer

CausalModel = Any  # a causal model of `transformers`, which is an optional dependency
RECORD = "storytok"  # the key in a model's config that says what it is prepared for


def prepare_model(model: CausalModel, tok: Tokenizer, *, packed: bool = True) -> CausalModel:
    """Give a causal model rows for the ids that it does not know yet, and return it.

    Each new control starts from the words that describe it. The model's config records which
    controls it has, so a second call changes no weight. Unless `packed` is false, a model whose
    packed stories would see each other is refused.
    """
    if model.get_output_embeddings() is None:
        raise StorytokError(
            f"{type(model).__name__} has no output layer. Load it with AutoModelForCausalLM."
        )
    new = _new_ids(model, tok)
    if packed and not keeps_stories_apart(model):
        raise StorytokError(
            f"In {type(model).__name__}, stories that are packed into one row see each other. Give "
            'each a row of its own with StoryLoader(..., packing="padded"), and call '
            "prepare_model(model, tok, packed=False)."
        )
    if tok.vocab_size > rows_of(model):
        model.resize_token_embeddings(tok.vocab_size, mean_resizing=False)
    if new:
        _start_rows(model, tok, new)
    _set_special_ids(model, tok)
    record(model, tok)
    return model


def rows_of(model: CausalModel) -> int:
    return len(model.get_input_embeddings().weight)


def recorded(model: CausalModel) -> dict[str, Any]:
    return dict(getattr(model.config, RECORD, {}))


def record(model: CausalModel, tok: Tokenizer, **facts: Any) -> None:
    """Note in the model's config that it knows this tokenizer's ids."""
    count = len(tok.controls.by_id)
    known = {"controls": count, "digest": _digest(tok, count)}
    setattr(model.config, RECORD, recorded(model) | known | facts)


def check_vocabulary(model: CausalModel, tok: Tokenizer) -> None:
    """Refuse a tokenizer whose ids mean something else to the model."""
    known = recorded(model)
    if any(tok.piece_bytes[rows_of(model) :]) or (
        known and known["digest"] != _digest(tok, known["controls"])
    ):
        raise StorytokError(
            "The model was made for another vocabulary, or for other controls. Build the dataset "
            f"with --tokenizer {model.name_or_path or 'MODEL'}."
        )


def never_written(tok: Tokenizer) -> list[int]:
    """Return our ids that are never targets: a story's first token, padding and a brief's."""
    ids = {tok.pad_id, tok.bos_id, tok.cont_id} - {tok.eos_id}
    if briefs := tok.brief_ids:
        ids |= {briefs.story, *briefs.fields.values()}
        ids |= {id for values in briefs.kinds.values() for id in values.values()}
    return sorted(ids)


def keeps_stories_apart(model: CausalModel) -> bool:
    """Try a packed batch: no gradient may lead from a row's second story to its first.

    A gradient is exactly zero in any precision, where two runs' logits may differ by rounding.
    """
    embedded: list[torch.Tensor] = []

    def watch(_module: object, _inputs: object, output: torch.Tensor) -> torch.Tensor:
        embedded.append(output.detach().requires_grad_())
        return embedded[-1].clone()

    modes = {module: module.training for module in model.modules()}
    hook = model.get_input_embeddings().register_forward_hook(watch)
    model.eval()
    try:
        with torch.inference_mode(False), torch.enable_grad():
            positions = torch.arange(4).repeat(2, 2)
            ids = torch.arange(16).view(2, 8) + rows_of(model) // 2
            batch = Batch(input_ids=ids % rows_of(model), position_ids=positions)
            batch.keep_apart(*story_bounds(positions))
            on_device = Batch(batch, labels=ids).to(model.device)
            del on_device["labels"]
            second = model(**on_device).logits[:, 4:].float()
            (gradient,) = torch.autograd.grad(second.square().sum(), embedded[0])
    except (TypeError, ValueError):  # it has no such arguments, or refuses packed rows itself
        return False
    finally:
        hook.remove()
        for module, training in modes.items():
            module.training = training
    return not gradient[:, :4].any()


def _digest(tok: Tokenizer, controls: int) -> str:
    spellings = [control.spelling for control in tok.controls.by_id.values()][:controls]
    pieces = b"\0".join(tok.piece_bytes).rstrip(b"\0")
    return xxhash.xxh3_64_hexdigest(pieces + "".join(spellings).encode())


def _new_ids(model: CausalModel, tok: Tokenizer) -> list[int]:
    check_vocabulary(model, tok)
    controls, rows = list(tok.controls.by_id), rows_of(model)
    if known := recorded(model).get("controls"):
        return controls[known:]
    if not recorded(model) and _made_for(model, tok):
        return [id for id in controls if id >= rows]
    return sorted({*controls, *range(tok.vocabulary.size, tok.vocab_size)})


def _made_for(model: CausalModel, tok: Tokenizer) -> bool:
    """Whether a model with no record has trained its controls by itself, or is about to."""
    if tok.controls.end_id is not None:  # a vocabulary of our own: nobody else's model has it
        return True
    config = model.config.get_text_config()
    ours = [getattr(config, f"{role}_token_id", None) for role in ("bos", "pad")]
    return rows_of(model) == tok.vocab_size and ours == [tok.bos_id, tok.pad_id]


@torch.no_grad()
def _start_rows(model: CausalModel, tok: Tokenizer, new: list[int]) -> None:
    inputs, head = model.get_input_embeddings().weight, model.get_output_embeddings()
    words = {
        id: [(tok.encode(_as_in_text(tok, word)), weight) for word, weight in described.items()]
        for id in new
        if id in tok.controls.by_id
        for described in [describing_words(tok.controls.by_id[id])]
    }
    for table in {inputs, head.weight}:
        mean = table[: tok.vocabulary.size].mean(0, dtype=torch.float32)
        for id in new:
            table[id] = _blend(table, words[id], mean) if id in words else mean
    if getattr(head, "bias", None) is not None:
        head.bias[new] = head.bias[: tok.vocabulary.size].mean()
    # What the model knows as a text's start now has ids of its own.
    own = tok.vocabulary.special_ids
    if (start := own.get("bos", own.get("eos"))) is not None:
        inputs[[id for id in (tok.bos_id, tok.cont_id) if id in new]] = inputs[start].clone()


def _as_in_text(tok: Tokenizer, word: str) -> str:
    return word if tok.vocabulary.dummy_prefix else f" {word}"


def _blend(
    table: torch.Tensor, words: list[tuple[list[int], float]], mean: torch.Tensor
) -> torch.Tensor:
    """Return the words' weighted sum, as far from the mean row as a word is."""
    rows = [table[ids].float() - mean for ids, _ in words]
    total = torch.stack(
        [row.mean(0) * weight for row, (_, weight) in zip(rows, words, strict=True)]
    )
    distance = torch.cat(rows).norm(dim=1).mean()
    blend: torch.Tensor = mean + torch.nn.functional.normalize(total.sum(0), dim=0) * distance
    return blend


def _set_special_ids(model: CausalModel, tok: Tokenizer) -> None:
    generation = model.generation_config
    stops = generation.eos_token_id
    for config in (model.config.get_text_config(), generation):
        config.bos_token_id, config.eos_token_id = tok.bos_id, tok.eos_id
        config.pad_token_id = tok.pad_id
    if isinstance(stops, list) and tok.eos_id in stops:  # an instruct model also ends turns
        generation.eos_token_id = stops
    else:
        stops = []
    suppressed = {*(generation.suppress_tokens or ()), *range(tok.vocab_size, rows_of(model))}
    suppressed -= tok.controls.by_id.keys()  # once padding, now controls
    generation.suppress_tokens = sorted({*suppressed, *never_written(tok)} - {*stops}) or None
