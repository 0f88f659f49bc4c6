"""HTK's feature files and Kaldi's data folders."""

import struct

import numpy as np
import pytest

from recognizer.corpus import Clip, load_corpus, load_recordings, load_sample
from recognizer.corpus.samples import fingerprint
from recognizer.errors import InputError
from tests.corpus.making import tone, write

FRAMES = np.array([[1.5, -2, 0], [3, 4.25, 1], [5, 6, 2]])
MFCC, COMPRESSED, CHECKSUM = 6, 0o2000, 0o10000


def htk(kind, rows, order=">"):
    return struct.pack(f"{order}IIHH", len(rows), 100_000, rows[0].nbytes, kind) + rows.tobytes()


def compressed():
    high, low = FRAMES.max(axis=0), FRAMES.min(axis=0)
    scales, offsets = 2 * 32767 / (high - low), (high + low) * 32767 / (high - low)
    head = np.array([scales, offsets], ">f4").view(">i2").reshape(4, -1)
    return np.vstack([head, np.rint(scales * FRAMES - offsets)]).astype(">i2")


@pytest.mark.parametrize(
    "content",
    [
        htk(MFCC, FRAMES.astype(">f4")),
        htk(9, FRAMES.astype("<f4"), "<"),
        htk(MFCC | COMPRESSED | CHECKSUM, compressed()) + b"ck",
    ],
    ids=["plain", "little-endian", "compressed"],
)
def test_htk_features_are_frames(tmp_path, content):
    write(tmp_path / "yes" / "1.mfc", content)
    np.testing.assert_allclose(load_corpus(tmp_path).samples[0], FRAMES, atol=2e-4)


def test_htk_codes_are_symbols_and_a_waveform_is_named(tmp_path):
    codes = np.array([[3], [1], [2]], ">i2")
    assert load_sample(write(tmp_path / "a", htk(10, codes))).tolist() == [3, 1, 2]
    with pytest.raises(InputError, match="HTK waveform"):
        load_sample(write(tmp_path / "a", htk(0, codes)))


def test_hcopys_own_features_obey_its_delta_formula(shared):
    frames = load_sample(shared / "formats" / "htk" / "file.htk")
    static = frames[:, :13]
    deltas = (static[3:-1] - static[1:-3] + 2 * (static[4:] - static[:-4])) / 10
    assert frames.shape == (623, 39)
    np.testing.assert_allclose(frames[2:-2, 13:26], deltas, atol=1e-4)


@pytest.fixture
def data(tmp_path):
    write(tmp_path / "audio" / "a b.wav", tone(seconds=1))
    write(tmp_path / "data/train/utt2spk", "u1 ann\nu2\tbob\n")
    return write(tmp_path / "data/train/text", "u1 turn  on\r\n\nu2\tstop\n").parent


def test_a_kaldi_folder_is_a_corpus(tmp_path, data):
    file = tmp_path / "audio" / "a b.wav"
    write(data / "wav.scp", f"u1 audio/a b.wav\nu2 {file}\n")
    corpus = load_corpus(data)
    assert (corpus.labels, corpus.speakers) == (("turn on", "stop"), ("ann", "bob"))
    assert corpus.samples == (Clip(file), Clip(file))
    write(data / "wav.scp", "r audio/a b.wav\n")
    write(data / "segments", "u1 r 0.1 0.4\nu2 r 0.5 -1\n")
    assert load_corpus(data).samples == (Clip(file, 0.1, 0.4), Clip(file, 0.5))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("touch ran | ", "u2 is a command, and commands are never run"),
        ("wav.ark:17", "archives are not read"),
        ("gone.wav", "utterance u2: gone.wav: no such file"),
    ],
)
def test_what_is_not_a_file_is_refused_by_name(tmp_path, data, monkeypatch, entry, cause):
    monkeypatch.chdir(tmp_path)
    write(data / "wav.scp", f"u1 audio/a b.wav\nu2 {entry}\n")
    with pytest.raises(InputError, match=cause):
        load_corpus(data)
    assert load_corpus(data, skip_unusable=True).labels == ("turn on",)
    assert not (tmp_path / "ran").exists()


def test_a_segment_is_cut_from_its_own_channel(tmp_path, data):
    sides = np.c_[tone(300, seconds=1), tone(700, seconds=1)]
    write(tmp_path / "call.wav", sides)
    write(data / "wav.scp", "r call.wav\n")
    write(data / "segments", "u1 r 0 -1 0\nu2\tr  0 -1\t1\n")
    clips = load_corpus(data).samples
    for clip, side in zip(clips, sides.T, strict=True):
        np.testing.assert_allclose(load_sample(clip).samples, side, atol=1e-4)
    assert len({*map(fingerprint, [*clips, tmp_path / "call.wav"])}) == 3
    with pytest.raises(InputError, match="no channel 2"):
        load_sample(Clip(tmp_path / "call.wav", channel=2))
    write(data / "segments", "u1 r 0 1 0\nu2 r 0 1 B\n")
    with pytest.raises(InputError, match=r"u2: .*channel, counted from 0"):
        load_corpus(data)


def test_one_channels_labels_are_not_held_against_the_mix(tmp_path, data):
    write(data / "wav.scp", "r call.wav\n")
    write(data / "segments", "u1 r 0 0.5 0\nu2 r 0.5 1 0\n")
    write(tmp_path / "call.wav", tone(300, seconds=1))
    assert len(load_recordings(data)[0].intervals) == 2
    write(tmp_path / "call.wav", np.c_[tone(300, seconds=1), tone(700, seconds=1)])
    with pytest.raises(InputError, match="labels channel 0 alone"):
        load_recordings(data)
