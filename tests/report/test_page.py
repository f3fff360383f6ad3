import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from storytok import Shards, Story, Tag, Tokenizer, build
from storytok.report import figures
from storytok.shards.index import Origin


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(cli, browser, tmp_path):
    def show(dataset):
        path = tmp_path / "report.html"
        assert cli("report", dataset, "-o", path)[0] == 0
        # Without its content policy, so that the escaping alone is on trial.
        page, requests = browser.new_page(offline=True, bypass_csp=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        return page

    return show


def test_the_page_shows_the_dataset(open_report, dataset):
    page = open_report(dataset)
    assert page.locator("#ledger tr").all_inner_texts() == ["records read\t34", "written\t34"]
    assert page.locator("#languages tr").nth(1).inner_text().startswith("en\t12\t")
    assert page.locator("#padding tr").count() == 4
    assert "speaker_8 (0)" in page.locator("#rare").inner_text()
    assert page.locator("svg").count() == 7
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_text_stays_text_and_runs_in_its_own_direction(open_report, odd_dataset, hostile):
    page = open_report(odd_dataset)
    assert page.locator("script, img, i").count() == 0 and page.title() != "run"
    assert hostile in page.locator(".story span").all_text_contents()
    assert '"><b>' in page.locator("svg text").all_text_contents()
    direction = "story => getComputedStyle(story).direction"
    assert page.locator(".story[lang=ar]").evaluate(direction) == "rtl"
    assert page.locator(".story[lang=zh]").evaluate(direction) == "ltr"
    narration, speech = page.locator(".story[lang=zh] span").all()
    assert speech.inner_text() == "“月亮呢？”"
    for feature in ("color", "backgroundColor"):
        look = f"span => getComputedStyle(span).{feature}"
        assert speech.evaluate(look) != narration.evaluate(look)


def test_shares_count_text_tokens_under_each_value(dataset):
    tokenizer = Tokenizer.load(dataset)
    text = "\x01" * 100  # one token each
    tags = [Tag("emotion", "sad", 25), Tag("style", "poetic", 40), Tag("emotion", "neutral", 50)]
    ids = np.array(tokenizer.encode(Story(text, tags=tags), bos=True, eos=True))
    story = figures.Sampled(Origin("", 1, None, "en", None, None), ids)
    shares = figures.shares([story], tokenizer)
    assert shares.by_kind["emotion"]["en"] == {"neutral": 75, "sad": 25}
    assert shares.by_kind["style"]["en"] == {figures.UNTAGGED: 40, "poetic": 60}
    assert [step["sad"] for step in shares.along_arc] == [0, 0, 5, 10, 10, 0, 0, 0, 0, 0]


def test_padding_is_what_the_loader_leaves_empty(dataset, tmp_path, cli):
    build([Story("\x01" * 126)], tmp_path / "out", tokenizer=dataset, no_tag=True)
    rows = figures.padding(Shards(tmp_path / "out"))
    assert [row.share for row in rows] == [1 - 128 / length for length in figures.SEQ_LENS]
    assert cli("report", tmp_path / "out", "-o", tmp_path / "page.html")[0] == 0
    assert "The stories have no tags" in (tmp_path / "page.html").read_text("utf-8")
    status, _, err = cli("report", tmp_path / "out", "-o", tmp_path / "out" / "manifest.json")
    assert status == 1 and ".html" in err


def test_the_page_opens_with_findings_and_lists_works_with_their_casts(open_report, tmp_path):
    talk = (
        "“Come in,” said Mimi.\n\n“Thank you,” said Otto.\n\n“Sit,” said Mimi. Itâ€™s <b>{}</b>.\n"
    )
    chapters = [Story(talk.format(n), lang="en", work="<i>Den", part=n) for n in (1, 2)]
    unknown_script = Story("ქალაქში ცხოვრობდა ერთი მელა. " * 40, lang="ka")
    tokenizer = Tokenizer.train([talk], 500)
    build([*chapters, unknown_script], tmp_path / "out", tokenizer=tokenizer, val=0)
    page = open_report(tmp_path / "out")
    assert page.locator("h2").first.inner_text() == "Findings"
    findings = page.locator("#findings").inner_text()
    for expected in ("Mojibake in 67%", "<b> </b>", "no validation", "spells out ka", "text in ka"):
        assert expected in findings
    name, stories, _, split, cast = page.locator("#works td").all_inner_texts()
    assert (name, stories, split, cast) == ("<i>Den", "2", "train", "Mimi (protagonist), Otto")
