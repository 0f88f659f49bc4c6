"""Fetching from a loopback server, with generated archives laid out like the real ones."""

import hashlib
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import ncompress
import pytest
from click.testing import CliRunner

from recognizer.cli.datasets import datasets
from recognizer.corpus import load_corpus, load_sample
from recognizer.datasets import DATASETS, catalogue, fetch
from recognizer.errors import InputError, UsageError
from recognizer.progress import listening
from tests.corpus.making import tone, wav_bytes

WAV = wav_bytes(tone())
FSDD = {
    f"free-spoken-digit-dataset-1.0.9/recordings/{digit}_{speaker}_{take}.wav": WAV
    for digit in "07"
    for speaker in ("theo", "jackson")
    for take in (0, 4, 5, 49)
}


def tar_of(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def serve(tmp_path_factory, monkeypatch):
    """Point every data set at this machine; `serve(name, content)` publishes its archive."""
    site = tmp_path_factory.mktemp("site")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, dataset in DATASETS.items():
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        monkeypatch.setitem(DATASETS, name, replace(dataset, url=url))

    def publish(name, content):
        (site / name).write_bytes(content)
        DATASETS[name] = replace(DATASETS[name], sha256=hashlib.sha256(content).hexdigest())
        return site / name

    yield publish
    server.shutdown()
    server.server_close()


def test_fsdd_has_speakers_and_the_first_five_takes_as_its_test_split(serve, tmp_path):
    serve("fsdd", tar_of(FSDD))
    reports = []
    with listening(lambda *report: reports.append(report)):
        splits = fetch("fsdd", tmp_path / "fsdd")
    train, test = load_corpus(splits["train"]), load_corpus(splits["test"])
    assert {clip.path.stem.split("_")[2] for clip in test.samples} == {"0", "4"}
    assert {clip.path.stem.split("_")[2] for clip in train.samples} == {"5", "49"}
    assert (set(train.labels), set(train.speakers)) == ({"0", "7"}, {"theo", "jackson"})
    assert load_sample(train.samples[0]).rate == 16000
    assert {("Downloading", 100, 100), ("Unpacking", 100, 100)} <= set(reports)
    assert [path.name for path in tmp_path.iterdir()] == ["fsdd"]


def test_speech_commands_follows_its_lists_and_keeps_noise_to_reject(serve, tmp_path):
    files = {f"./{w}/{s}_nohash_0.wav": WAV for w in ("yes", "no") for s in ("0a", "1b", "2c")}
    files |= {
        "./_background_noise_/pink_noise.wav": WAV,
        "./_background_noise_/README.md": b"noise",
        "./testing_list.txt": b"yes/1b_nohash_0.wav\nno/1b_nohash_0.wav\n",
        "./validation_list.txt": b"yes/2c_nohash_0.wav\nno/2c_nohash_0.wav\n",
    }
    serve("speech-commands", tar_of(files))
    corpora = {split: load_corpus(p) for split, p in fetch("speech-commands", tmp_path).items()}
    assert {split: corpus.speakers for split, corpus in corpora.items()} == {
        "train": ("0a", "0a"),
        "test": ("1b", "1b"),
        "validation": ("2c", "2c"),
    }
    assert corpora["train"].labels == ("no", "yes")
    assert [clip.path.name for clip in corpora["train"].rejects] == ["pink_noise.wav"]


def test_pen_digits_are_uncompressed_with_writers_kept_apart(serve, tmp_path):
    unipen = b'.INCLUDE dene.doc\n.SEGMENT DIGIT 0 ? "8"\n.COMMENT 8 1 3\n.PEN_DOWN\n1 2\n3 4\n'
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for name in ("pendigits-orig.tra.Z", "pendigits-orig.tes.Z"):
            bundle.writestr(name, ncompress.compress(unipen))
        bundle.writestr("pendigits.tra", "47,100,8")
    serve("pendigits", buffer.getvalue())
    corpus = load_corpus(*fetch("pendigits", tmp_path).values())
    assert corpus.labels == ("8", "8")
    assert len(set(corpus.speakers)) == 2


def test_links_and_names_that_leave_the_folder_are_not_unpacked(serve, tmp_path):
    strays = {"../stray.wav": WAV, "x/recordings/../../../1_a_9.wav": WAV}
    serve("fsdd", tar_of(strays | {"x/recordings/1_link_9.wav": str(tmp_path)} | FSDD))
    fetch("fsdd", tmp_path / "deep" / "fsdd")
    assert {path.name for path in tmp_path.rglob("*.wav")} == {n.split("/")[-1] for n in FSDD}


@pytest.mark.parametrize(
    ("fault", "message"),
    [("changed", "SHA-256"), ("gone", "HTTP 404"), ("huge", "limit"), ("empty", "nothing for")],
)
def test_a_failed_fetch_leaves_no_files(serve, tmp_path, monkeypatch, fault, message):
    published = serve("fsdd", tar_of({} if fault == "empty" else FSDD))
    if fault == "changed":
        published.write_bytes(b"something else")
    elif fault == "gone":
        published.unlink()
    elif fault == "huge":
        monkeypatch.setattr(catalogue, "MEMBER_BYTES", 100)
    with pytest.raises(InputError, match=message):
        fetch("fsdd", tmp_path / "fsdd")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_second_fetch_needs_no_server_and_other_files_are_never_replaced(serve, tmp_path):
    published = serve("fsdd", tar_of(FSDD))
    first = fetch("fsdd", tmp_path / "fsdd")
    published.unlink()
    assert fetch("fsdd", tmp_path / "fsdd") == first
    (tmp_path / "train.csv").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        fetch("fsdd", tmp_path)
    assert (tmp_path / "train.csv").read_text() == "mine"


def test_the_commands_list_and_fetch_from_a_local_archive(serve, tmp_path, monkeypatch):
    archive = serve("fsdd", tar_of(FSDD)).rename(tmp_path / "copy.tar.gz")
    monkeypatch.chdir(tmp_path)
    listing = CliRunner().invoke(datasets, ["list"]).output
    assert all(name in listing for name in ("fsdd", "speech-commands", "pendigits", "CC BY"))
    result = CliRunner().invoke(datasets, ["fetch", "fsdd", "--archive", str(archive)])
    assert "recognizer train" in result.output
    assert len(load_corpus("data/fsdd/train.csv")) == 8
    with pytest.raises(UsageError, match="choose from"):
        fetch("timit", tmp_path)
