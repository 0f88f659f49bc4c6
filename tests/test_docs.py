"""The manual's examples run, its links lead somewhere, and so do the docstrings' examples."""

import doctest
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from recognizer.cli import app, main
from recognizer.demo import synthetic_ink, synthetic_speech, write_ink, write_speech

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [
    ".".join(path.relative_to(root).with_suffix("").parts)
    for root, package in ((ROOT, "recognizer"), (ROOT / "features", "recognizer_features"))
    for path in sorted((root / package).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_speech(synthetic_speech(3, 2), folder / "words")
    write_speech(synthetic_speech(1, 2, seed=1), folder / "new-words")
    write_ink(synthetic_ink(4, 2), folder / "shapes.jsonl")
    write_ink(synthetic_ink(1, 2, seed=1), folder / "new-shapes.jsonl")
    shutil.copy(min(folder.glob("new-words/*/*.wav")), folder / "clip.wav")
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.name)
def test_examples_run(page, files, tmp_path, monkeypatch):
    """Python blocks, and the `recognizer` lines of shell blocks, in the order of the page."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    namespace = {}
    for language, code in BLOCK.findall(text(page)):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
            continue
        for line in re.findall(r"^recognizer (?!studio|datasets fetch)(.*)", code, re.MULTILINE):
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(line, comments=True))
            assert stop.value.code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text(page), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ], anchor


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = set(re.findall(r"\]\(([^)#]*)", text(docs / "README.md")))
    assert {page.relative_to(docs).as_posix() for page in docs.glob("*/*.md")} <= listed


def test_pages_that_the_code_names_exist():
    for folder in ("recognizer", "features", "scripts"):
        for path in (ROOT / folder).rglob("*.py"):
            for name in re.findall(r"\bdocs/[\w/-]+\.md", text(path)):
                assert (ROOT / name).exists(), path


def test_the_reference_lists_the_commands():
    rows = re.findall(r"^\| `([a-z]+) ", text(ROOT / "docs/reference/commands.md"), re.MULTILINE)
    assert set(rows) == set(app.commands)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples(module):
    results = doctest.testmod(import_module(module))
    assert results.attempted
    assert not results.failed


def test_nobody_is_told_to_install_our_name_from_an_index():
    """The project is not on PyPI, so a package of that name would be a stranger's."""
    sources = [
        path for kind in ("py", "js", "html") for path in ROOT.glob(f"recognizer/**/*.{kind}")
    ]
    by_name = re.compile(r"(install|upgrade|add)\b[^\n/]{0,20}hmm[-_]recognizer(?! @)")
    assert not [path for path in (*PAGES, *sources) if by_name.search(text(path))]
