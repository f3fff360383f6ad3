"""From shards to a model that obeys: preparing, fine-tuning, writing and measuring."""

from storytok.finetuning.preparing import prepare_model
from storytok.finetuning.probing import probe
from storytok.finetuning.recipe import finetune
from storytok.finetuning.writer import Writer

__all__ = ["Writer", "finetune", "prepare_model", "probe"]
