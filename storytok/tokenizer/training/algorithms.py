"""From training data to a vocabulary, by the algorithm that it names."""

import msgspec

from storytok.tokenizer.libraries import json_vocabulary, model_vocabulary
from storytok.tokenizer.training.learning import learn_model
from storytok.tokenizer.training.training_data import TrainingData
from storytok.tokenizer.vocabulary import Vocabulary


def learn_vocabulary(training: TrainingData) -> Vocabulary:
    if training.options.algorithm in ("bpe", "unigram"):
        return model_vocabulary(learn_model(training))
    from storytok.tokenizer.training.byte_bpe import learn_byte_bpe
    from storytok.tokenizer.training.wordpiece import learn_wordpiece

    learn = learn_byte_bpe if training.options.algorithm == "byte_bpe" else learn_wordpiece
    return json_vocabulary(msgspec.json.encode(learn(training)), {})
