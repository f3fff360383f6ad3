"""From a lesson to a vocabulary, by the algorithm that it names."""

import msgspec

from storytok.tokenizer.libraries import json_vocabulary, model_vocabulary
from storytok.tokenizer.training.learning import learn_model
from storytok.tokenizer.training.lesson import Lesson
from storytok.tokenizer.vocabulary import Vocabulary


def learn_vocabulary(lesson: Lesson) -> Vocabulary:
    if lesson.options.algorithm in ("bpe", "unigram"):
        return model_vocabulary(learn_model(lesson))
    from storytok.tokenizer.training.byte_bpe import learn_byte_bpe
    from storytok.tokenizer.training.wordpiece import learn_wordpiece

    learn = learn_byte_bpe if lesson.options.algorithm == "byte_bpe" else learn_wordpiece
    return json_vocabulary(msgspec.json.encode(learn(lesson)), {})
