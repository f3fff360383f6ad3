from storytok import Story, build


def test_an_append_says_how_it_differs_from_the_first_build(tmp_path, plain, caplog):
    build(["One."], tmp_path, val=0, lowercase=True, tag="style", **plain)
    build(["Two."], tmp_path, append=True, lowercase=True, tag="style", **plain)
    assert not caplog.messages
    build(["Three."], tmp_path, append=True, val=0.5, tag="emotion", **plain)
    assert caplog.messages == [
        "The new stories are not treated like the first ones: `tag` was ['style'] and is "
        "['emotion'].",
        "An append keeps the dataset's `val` of 0.0, not 0.5.",
    ]


def test_a_tag_field_that_no_record_has_is_named(tmp_path, plain, caplog):
    records = [{"text": "One.", "mood": "sad", "voice": "casual"}]
    build(records, tmp_path, val=0, tag_field=["moood=emotion", "voice=style"], **plain)
    assert len(caplog.messages) == 1 and "'moood'" in caplog.text


def test_a_cast_that_matches_no_work_is_named(tmp_path, tokenizer, caplog):
    (tmp_path / "cast.yaml").write_text("fables: [Fox]\nfabels: [Owl]\n")
    stories, flags = [Story("One.", work="fables")], {"tag": "structure", "val": 0}
    build(stories, tmp_path / "out", tokenizer=tokenizer, cast=tmp_path / "cast.yaml", **flags)
    assert "match no work: 1. The first is 'fabels'" in caplog.text


def test_a_language_that_no_story_is_in_is_named(tmp_path, plain, caplog):
    stories = [Story("One.", lang="en"), Story("一。", lang="zh")]
    build(stories, tmp_path, val=0, languages="English,cn", **plain)
    assert len(caplog.messages) == 1 and "'cn'" in caplog.text


def test_an_empty_train_split_is_mentioned(tmp_path, plain, write_jsonl, caplog):
    held = write_jsonl(tmp_path / "held.jsonl", ["One."])
    build(held, tmp_path / "out", val_inputs=held, **plain)
    assert "train split is empty" in caplog.text
