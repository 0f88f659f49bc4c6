"""Typing a word in the studio."""

from playwright.sync_api import expect

from recognizer import load_corpus
from tests.studio.calls import counts, trained


def test_a_typed_word_stays_typed_and_is_not_measured(page, open_studio, tmp_path):
    studio = open_studio(tmp_path, recipe="auto")
    studio.put("kind", json={"kind": "audio"})
    page.goto(studio.address)
    word, language = page.get_by_label("Or type a word"), page.get_by_label("language code")
    word.fill("<i>lamp</i>=hello")
    language.fill("englsh")
    word.press("Enter")
    expect(page.locator("#toast")).to_contain_text("has no language")
    assert not counts(studio)

    studio.post("words", json={"word": "<i>lamp</i>=halo", "language": ""}).raise_for_status()
    language.fill("")
    word.press("Enter")
    expect(page.locator("#typed-word p")).to_contain_text("<i>lamp</i> is read as /həlˈoʊ/")
    expect(page.locator("#takes .speaker")).to_have_text(["typed"] * 8)
    assert [clip.synthetic for clip in load_corpus(tmp_path).samples] == [True] * 8
    assert "by a person" in trained(studio)["error"]
    assert studio.trainer.own.model.typed == {"<i>lamp</i>"}
