"""Loading a model, and running it quickly."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import torch
from torch.nn import functional

from storytok.errors import StorytokError, import_extra
from storytok.finetuning.preparing import CausalModel
from storytok.paths import Location, redacted


def transformers() -> Any:
    module = import_extra("transformers", extra="transformers", purpose="Running a model")
    module.logging.disable_progress_bar()
    return module


def load_pretrained(auto_class: str, where: Location, **options: Any) -> Any:
    try:
        return getattr(transformers(), auto_class).from_pretrained(where, **options)
    except StorytokError:
        raise
    except (OSError, ValueError) as error:
        raise StorytokError(
            f"{redacted(where)} could not be loaded by {auto_class}: {str(error).splitlines()[0]} "
            "Name a model on the Hugging Face Hub, or its folder."
        ) from error


def load_model(where: Location, *, trains_whole: bool = False) -> CausalModel:
    """Return a causal model on the GPU, if there is one. Small updates need float32 weights."""
    dtype = torch.float32 if trains_whole or device() == "cpu" else "auto"
    model = load_pretrained("AutoModelForCausalLM", where, dtype=dtype).to(device())
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, transformers().activations.NewGELUActivation):
                setattr(module, name, torch.nn.GELU("tanh"))  # the same function in one pass
    return model


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def most_tokens(model: CausalModel) -> int | None:
    return getattr(model.config.get_text_config(), "max_position_embeddings", None)


def mixed_precision(model: CausalModel) -> torch.autocast:
    """Multiply in bfloat16 where the hardware can. Elsewhere that is far slower than float32."""
    kind = model.device.type
    return torch.autocast(kind, torch.bfloat16, enabled=_has_bfloat16(kind))


@cache
def _has_bfloat16(kind: str) -> bool:
    if kind == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    from llvmlite.binding import get_host_cpu_features

    return kind == "cpu" and bool(get_host_cpu_features().get("avx512bf16"))


@contextlib.contextmanager
def output_layer(model: CausalModel, ids: torch.Tensor | None = None) -> Iterator[None]:
    """Run the model in mixed precision, with logits that are exact enough, and only for `ids`.

    The output layer is changed in place, so whatever a model then does to its logits still holds.
    """
    head = model.get_output_embeddings()
    weight, bias = head.weight, getattr(head, "bias", None)
    if ids is not None:
        weight = functional.embedding(ids, weight, sparse=True)
        bias = None if bias is None else bias[ids]
    autocast, own = mixed_precision(model), vars(head).get("forward")
    with autocast:
        head.forward = _centred_linear(weight, bias, model.device.type)
        try:
            yield
        finally:
            del head.forward
            if own:
                head.forward = own


def _centred_linear(
    weight: torch.Tensor, bias: torch.Tensor | None, kind: str
) -> Callable[[torch.Tensor], torch.Tensor]:
    """GPT-2's logits lie near -100, where bfloat16 counts in halves. So their mean goes apart."""
    mean = weight.detach().mean(0, keepdim=True, dtype=torch.float32)
    centred = (weight - mean).to(torch.bfloat16 if _has_bfloat16(kind) else weight.dtype)

    def forward(hidden: torch.Tensor) -> torch.Tensor:
        logits = functional.linear(hidden.to(centred.dtype), centred).float()
        logits += (hidden.float() * mean).sum(-1, keepdim=True)
        return logits if bias is None else logits + bias

    return forward
