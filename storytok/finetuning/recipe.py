"""The fine-tuning recipe."""

import logging
import math
from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat
from numbers import Real
from pathlib import Path
from typing import Any

import torch

from storytok.errors import StorytokError, import_extra
from storytok.finetuning.layouts import Layout, has_own_template, layout_of, padded
from storytok.finetuning.models import load_model, most_tokens
from storytok.finetuning.preparing import (
    CausalModel,
    keeps_stories_apart,
    prepare_model,
    record,
    recorded,
    rows_of,
)
from storytok.finetuning.sampling import Sampling
from storytok.finetuning.updates import Updates
from storytok.loading import StoryLoader
from storytok.loading.batch import Batch
from storytok.loading.options import whole_number
from storytok.paths import Location, as_path, is_url, redacted
from storytok.shards import Shards
from storytok.shards.exports.destination import completed
from storytok.tokenizer import Tokenizer

# More is hidden than the loader would: a short run must also learn to write with nothing ordered,
# which is what guidance contrasts with.
_LOADER_OPTIONS = {"whole_stories": True, "brief_dropout": 0.3, "control_dropout": 0.15}
_log = logging.getLogger("storytok")


def finetune(
    model: Location,
    dataset: Location,
    out: Location,
    *,
    steps: int = 1000,
    batch_size: int = 2,
    seq_len: int = 512,
    learning_rate: float | None = None,
    lora: int = 0,
    chat: bool = False,
    seed: int = 0,
    on_step: Callable[[int, float], None] | None = None,
    **loader_options: Any,
) -> list[float]:
    """Fine-tune a causal model, save it with its tokenizer in `out`, and return each step's loss.

    Args:
        model: A name on the Hugging Face Hub, or a folder.
        dataset: Built with that model's tokenizer.
        out: A new or empty folder.
        learning_rate: By default it falls with the model's size, and is higher for LoRA.
        lora: The rank of adapters to train in place of the model's own weights; 0 for none.
        chat: Lay stories out in the model's own chat template.
        on_step: Called with the step's number, from 1, and its loss.
        loader_options: For `StoryLoader`: `balance`, `brief_dropout`, `languages` and so on.
    """
    steps, lora = whole_number("steps", steps, least=1), whole_number("lora", lora, least=0)
    seq_len = whole_number("seq_len", seq_len, least=2)
    if learning_rate is not None and not (isinstance(learning_rate, Real) and learning_rate > 0):
        raise StorytokError(f"learning_rate must be a number above 0, not {learning_rate!r}.")
    if is_url(out):
        raise StorytokError(f"A model is saved in a local folder, not at {redacted(out)}.")
    tok = Shards(dataset).tokenizer
    layout = layout_of(tok, chat)
    if has_own_template(tok) and not chat:
        _log.warning("This model has a chat template. To train in it, pass --chat.")
    with completed(as_path(out).absolute(), one_file=False) as destination, torch.random.fork_rng():
        torch.manual_seed(seed)
        network, unseen = _prepared(model, tok, whole=not lora)
        seq_len = min(seq_len, most_tokens(network) or seq_len)
        options = {"batch_size": batch_size, "seed": seed, **loader_options}
        batches = _batches(dataset, layout, network, seq_len, options)
        rate = learning_rate or _default_rate(network, lora)
        trained = _with_adapters(network, lora) if lora else network
        # Dropout stays off: it slows a CPU by a third, and a short run sees few stories twice.
        updates, losses = Updates(trained.eval(), tok, steps, rate, whole=not lora), []
        for step, batch in enumerate(islice(batches, steps), 1):
            unseen.difference_update(batch["input_ids"].unique().tolist())
            losses.append(updates.step(batch))
            if not math.isfinite(losses[-1]):
                raise StorytokError(
                    f"The loss is {losses[-1]} at step {step}. Lower --learning-rate from {rate:g}."
                )
            if on_step:
                on_step(step, losses[-1])
        record(network, tok, chat=chat, seq_len=seq_len, unseen=sorted(unseen))
        _save(trained.merge_and_unload() if lora else network, layout, seq_len, destination.folder)
    return losses


def _prepared(where: Location, tok: Tokenizer, whole: bool) -> tuple[CausalModel, set[int]]:
    """Return the model, and the controls that it has never been shown."""
    model = load_model(where, trains_whole=whole)
    folder = as_path(where)
    if not recorded(model) and (not folder.is_dir() or any(folder.glob("tokenizer*"))):
        own = Tokenizer.load(where)  # it says what the model's ids mean
        if not own.controls or own.vocab_size <= rows_of(model):
            record(model, own)
    known = recorded(model)
    unseen = {*known.get("unseen", ()), *list(tok.controls.by_id)[known.get("controls", 0) :]}
    return prepare_model(model, tok, packed=False), unseen


def _batches(
    dataset: Location, layout: Layout, model: CausalModel, seq_len: int, given: dict[str, Any]
) -> Iterator[Batch]:
    """Return endless batches."""
    options: dict[str, Any] = {**_LOADER_OPTIONS, **given, **layout.loader_options(seq_len)}
    if layout.is_chat or not keeps_stories_apart(model):
        options["packing"] = "padded"
    loader = StoryLoader(dataset, rank=0, world_size=1, **options)
    batches = chain.from_iterable(repeat(loader))
    if not layout.is_chat:
        return batches
    rows = (list(layout.rows(batch, seq_len)) for batch in batches)
    return (padded(some, layout.tok.pad_id) for some in rows if some)


def _default_rate(model: CausalModel, lora: int) -> float:
    """3e-4 for distilgpt2, and 2e-5 for eight billion weights."""
    weights = model.num_parameters(exclude_embeddings=True)
    return min(3e-4 * math.sqrt(4.3e7 / weights) * (5 if lora else 1), 2e-3)


def _with_adapters(model: CausalModel, rank: int) -> CausalModel:
    peft = import_extra("peft", extra="lora", purpose="LoRA")
    config = peft.LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules="all-linear",
        # Mamba's kernels read this layer's weights directly, past any adapter.
        exclude_modules=["out_proj"] if "mamba" in model.config.model_type else None,
        fan_in_fan_out=any(type(module).__name__ == "Conv1D" for module in model.modules()),
    )
    try:
        return peft.get_peft_model(model, config)
    except ValueError as error:
        raise StorytokError(f"This model takes no adapters: {error} Leave out --lora.") from None


def _save(model: CausalModel, layout: Layout, seq_len: int, folder: Path) -> None:
    generation, defaults = model.generation_config, Sampling()
    generation.do_sample, generation.temperature = True, defaults.temperature
    generation.top_k = defaults.top_k
    generation.max_new_tokens = min(seq_len, (most_tokens(model) or 2 * seq_len) // 2)
    if layout.is_chat:  # the answers had no controls
        generation.eos_token_id = sorted({layout.stop_id, layout.tok.eos_id})
        never = {*(generation.suppress_tokens or ()), *layout.tok.controls.by_id}
        generation.suppress_tokens = sorted(never - {layout.stop_id}) or None
    model.save_pretrained(folder)
    layout.tok.save(folder)
