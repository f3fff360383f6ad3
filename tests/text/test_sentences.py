from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok.text.sentences import split_sentences


def marked(text):
    """Return the text with | where a sentence starts and ‖ where a paragraph does."""
    split = split_sentences([text])
    spans = pairwise([*split.starts.tolist(), len(text)])
    pieces = zip(split.opens_paragraph, spans, strict=True)
    return "".join("|‖"[int(opens)] + text[start:end] for opens, (start, end) in pieces)[1:]


@pytest.mark.parametrize(
    "expected",
    [
        "It rained. |She left! |Why? |Nobody knew.",
        "Mr. Brown met Dr. J. R. Hale at 3.30 today. |So did I. |He didn't. |Well.",
        "“Run!” Tom cried. |“Why?” she asked. |“Now!” |“No.” |He ran.",
        '"Stop." |He stopped.',
        "A line that was\nwrapped by hand.\n‖Next line.\r\n\r\n‖A title\n\n  ‖Indented.",
        "猫说：“走吧。”|狗没动。|“为什么？”|它问。",
        '他说："好。"|我走了。|"等等。"',
        "「行こう。」と言った。|雨だった。",
        "„Komm.“ |Er kam. |»Gut.« |Sie ging.",
        "« Viens. » |Il vint. |M. Roux partit.",
        "— Стой! — крикнул он. |Все замерли.\n‖— Кто там?",
        "¿Vienes? |¡Claro! |Y fue.",
        "Well... maybe not… |Perhaps.",
        "वह आया। |वह गया।",
        "all in lower case. |like this",
    ],
)
def test_boundaries_follow_each_language(expected):
    assert marked(expected.replace("|", "").replace("‖", "")) == expected


@given(st.lists(st.text('aB. \n!。"”»猫—\U0001f98a', max_size=30), max_size=4))
def test_sentences_tile_each_text_whatever_its_neighbours(texts):
    split = split_sentences(texts)
    for number, text in enumerate(texts):
        own = split.starts[split.firsts[number] : split.firsts[number + 1]]
        starts = (own - split.text_starts[number]).tolist()
        assert starts == split_sentences([text]).starts.tolist() == sorted(set(starts))
        assert starts[:1] == ([0] if text.strip() else [])
        assert not any(text[start].isspace() for start in starts[1:])
