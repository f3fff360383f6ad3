import pytest

from storytok.text.language import base_code, identify


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("en", "en EN en-GB eng eng_Latn English"),
        ("zh", "zh-Hant ZH_cn zho chi cmn_Hans Chinese"),
        ("de", "deu ger German"),
        ("ar", "ara arb_Arab"),
        ("fa", "fas pes_Arab Persian Farsi"),
        ("bn", "ben Bengali Bangla"),
        ("tl", "tgl fil Tagalog"),
        ("yue", "yue_Hant Cantonese"),
        ("elvish", "Elvish"),
    ],
)
def test_every_spelling_of_a_language_gives_one_code(code, spellings):
    assert {base_code(spelling) for spelling in spellings.split()} == {code}


def test_the_sample_stories_are_identified(stories):
    assert [identify(story.text) for story in stories] == [story.lang for story in stories]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("The fox ran.", "en"),
        ('"Go," said Tom.', "en"),
        ("Der Fuchs lief in den Wald.", "de"),
        ("他笑了。", "zh"),
        ("きつね", "ja"),
        ("", "und"),
        ("123 456", "und"),
        ("Hello", "und"),
        ("😀😀😀", "und"),
        ("\0\ud800", "und"),
    ],
)
def test_a_short_text_is_identified_or_left_unknown(text, code):
    assert identify(text) == code
