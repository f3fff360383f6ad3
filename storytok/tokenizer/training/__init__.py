"""Learning a vocabulary: a sample, cut into words under the boundary rule, goes to a trainer."""

from storytok.tokenizer.training.learning import learn_model
from storytok.tokenizer.training.lesson import Lesson, prepare

__all__ = ["Lesson", "learn_model", "prepare"]
