import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import Controls, StorytokError


def test_the_defaults_follow_the_specials():
    controls = Controls()
    assert list(controls) == ["style", "structure", "emotion", "character"]
    assert controls["style"]["formal"] == 5
    assert sorted(controls.by_id) == list(range(5, 31))
    assert controls.by_id[controls["character"]["speaker_8"]].spelling == "<speaker_8>"


def test_spellings_of_one_value_are_one_value():
    controls = Controls()
    added = controls.add("Style", "Fairy tale-like")
    assert added == controls.add("style", "fairy_tale_like") == controls["style"]["FAIRY TALE LIKE"]


def test_a_taken_spelling_gets_its_kind():
    controls = Controls(taken={"<b>"}.__contains__)
    new = controls.update({"genre": ["sad", "b", "悟空"]})
    assert [control.spelling for control in new] == ["<genre:sad>", "<genre:b>", "<悟空>"]


def test_default_kinds_keep_their_order_whenever_they_are_added():
    controls = Controls({"genre": ["myth"], "character": ["fox"], "style": ["dry"]})
    assert list(controls) == ["style", "character", "genre"]


@given(st.lists(st.tuples(st.sampled_from(["style", "genre", "x"]), st.text("sadx", min_size=1))))
def test_adding_never_moves_an_id_or_changes_a_spelling(additions):
    controls = Controls()
    for kind, value in additions:
        before = dict(controls.by_id)
        assert controls.by_id[controls.add(kind, value)][:2] == (kind, value)
        assert before.items() <= controls.by_id.items()
    assert len(controls.by_spelling) == len(controls.by_id)


def test_running_out_of_spare_ids_adds_nothing():
    controls = Controls(end_id=33)
    with pytest.raises(StorytokError, match=r"2 spare ids, too few for 3.*spare_ids"):
        controls.update({"genre": ["a", "b", "c"]})
    assert "genre" not in controls
    controls.update({"genre": ["a", "b"], "emotion": ["sad"]})
    assert controls.spare == 0


def test_an_unknown_value_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"Did you mean 'happy'.*neutral, happy, sad") as raised:
        Controls()["emotion"]["hapy"]
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert Controls()["emotion"].get("hapy") is None


@pytest.mark.parametrize(
    "text", ["genre: [Myth, 悟空]", "controls:\n  genre:\n  - myth\n  - 悟空\n"]
)
def test_values_come_from_yaml(tmp_path, text):
    (tmp_path / "controls.yaml").write_text(text, encoding="utf-8-sig")
    new = Controls().update(tmp_path / "controls.yaml")
    assert [control.value for control in new] == ["myth", "悟空"]


def test_yaml_values_stay_as_typed(tmp_path):
    (tmp_path / "controls.yaml").write_text("ending: [yes, no, 007, 1.50]")
    new = Controls().update(tmp_path / "controls.yaml")
    assert [control.value for control in new] == ["yes", "no", "007", "1.50"]


def test_a_set_gets_the_same_ids_in_every_run():
    new = Controls().update({"grade": set("hgfedcba")})
    assert [control.value for control in new] == list("abcdefgh")


@pytest.mark.parametrize("values", [["fable"], {"genre": None}, {"genre": 3}])
def test_values_must_be_listed_by_kind(values):
    with pytest.raises(StorytokError, match=r"by kind|cannot name a control"):
        Controls().update(values)


@pytest.mark.parametrize(
    ("kind", "typed", "hint"),
    [("style", "surreal", ""), ("style", "casaul", "casual"), ("emotion", "sda", "sad")],
)
def test_only_a_near_miss_gets_a_suggestion(kind, typed, hint):
    with pytest.raises(StorytokError) as raised:
        Controls()[kind][typed]
    assert "".join(re.findall(r"Did you mean '(\w+)'", str(raised.value))) == hint


@pytest.mark.parametrize("value", ["", " ", "<>", "a\0", "a\u2581b", "\ud800", 3, None])
def test_a_value_must_be_a_name(value):
    with pytest.raises(StorytokError, match="cannot name a control"):
        Controls().add("genre", value)
