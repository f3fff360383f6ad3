"""Learning a vocabulary: a sample, cut into words under the boundary rule, goes to a trainer."""

from storytok.tokenizer.training.learning import learn_model
from storytok.tokenizer.training.training_data import TrainingData, prepare

__all__ = ["TrainingData", "learn_model", "prepare"]
