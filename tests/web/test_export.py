import gzip
import hashlib
import io
import json
import shutil
import zipfile
from dataclasses import replace

import pytest

from recognizer import InputError, Model
from recognizer.web import downloads
from recognizer.web.export import web_zip
from recognizer.web.privacy import privacy_notice
from tests.web.commands import run
from tests.web.hosting import hosted


def test_the_folder_holds_the_run_paths_and_their_licences(site):
    index = gzip.decompress((site / "runtime/python.data").read_bytes()).partition(b"\n")[0]
    paths = " ".join(path for path, _ in json.loads(index))
    assert "/recognizer/search/spotting.py" in paths
    for unused in (
        "cli",
        "studio",
        "training",
        "modalities",
        "evaluation",
        "tests",
        "f2py",
        "unittest",
    ):
        assert f"/{unused}/" not in paths
    licences = (site / "LICENSES.txt").read_text(encoding="utf-8")
    for package in (downloads.PYODIDE, downloads.NUMPY, downloads.XNNPACK):
        version = next(part for part in package.name.split("-") if part[0].isdigit())
        assert version.removesuffix(".tgz") in licences
    for credit in ("NumPy Developers", "PYTHON SOFTWARE FOUNDATION", "Apache License", "Whisper"):
        assert credit in licences
    assert "Whisper" in (site / "words.hmm.txt").read_text(encoding="utf-8")


def test_the_published_model_cannot_confirm_a_take(site, models):
    assert len(Model.load(models / "words.hmm").fingerprints)
    assert not len(Model.load(site / "words.hmm").fingerprints)


def test_another_export_keeps_the_users_own_work(site, models, tmp_path, capsys):
    folder = shutil.copytree(site, tmp_path / "site")
    (folder / "index.html").write_text("mine")
    shutil.copy(models / "gestures.hmm", retrained := tmp_path / "words.hmm")
    assert "maps of single drawings" in " ".join(run("export", retrained, "--web", folder).split())
    assert (folder / "index.html").read_text() == "mine"
    assert Model.load(folder / "words.hmm").kind == "ink"

    (folder / "recognizer.js").write_text("mine")
    run("export", retrained, "--web", folder, status=1)
    assert "recognizer.js: this file may be your own work" in capsys.readouterr().err
    (folder / "package.json").write_text("mine")
    run("export", retrained, "--web", folder, "--force")
    assert (folder / "recognizer.js").read_bytes() == (site / "recognizer.js").read_bytes()
    assert {(folder / name).read_text() for name in ("index.html", "package.json")} == {"mine"}
    run("export", retrained, "--web", tmp_path, "--force", status=2)
    assert len(Model.load(retrained).fingerprints)


def test_the_zip_is_the_folder(site, models):
    with zipfile.ZipFile(io.BytesIO(web_zip(Model.load(models / "words.hmm"), "words.hmm"))) as got:
        files = {name: got.read(name) for name in got.namelist()}
    assert b"how each word or sound was said" in files.pop("PRIVACY.txt")
    paths = [*site.glob("[!.]*.*"), *site.glob("runtime/[!.]*")]
    assert files == {path.relative_to(site).as_posix(): path.read_bytes() for path in paths}


def test_the_notice_follows_what_the_model_holds(models):
    model = Model.load(models / "words.hmm")
    clean = replace(model.rejection, counterexamples=())
    typed = replace(clean, typed=tuple(range(len(model.labels))))
    assert "reject" not in privacy_notice(replace(model, rejection=clean))
    assert "nothing from anyone's takes" in privacy_notice(replace(model, rejection=typed))
    marked = replace(typed, counterexamples=(clean.keywords[0],))
    assert "taught to reject" in privacy_notice(replace(model, rejection=marked))


def test_a_package_is_checked_kept_and_can_be_brought_by_hand(tmp_path, monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    with zipfile.ZipFile(published := tmp_path / "one.whl", "w") as archive:
        archive.writestr("a.py", "1")
    cached, content = tmp_path / "cache/web/one.whl", published.read_bytes()
    with hosted(tmp_path) as address:
        package = downloads.Package(f"{address}/one.whl", hashlib.sha256(content).hexdigest())
        with pytest.raises(InputError, match="wrong SHA-256"):
            downloads.fetch([package._replace(sha256="0" * 64)])
        assert not cached.exists()
        assert downloads.fetch([package]) == [{"a.py": b"1"}]
        published.unlink()
        assert downloads.fetch([package]) == [{"a.py": b"1"}]

        cached.write_bytes(content[:-1])
        with pytest.raises(InputError, match="HTTP 404") as refusal:
            downloads.fetch([package])
    assert package.url in str(refusal.value)
    assert str(cached.parent) in str(refusal.value)
    cached.write_bytes(content)
    assert downloads.fetch([package]) == [{"a.py": b"1"}]
