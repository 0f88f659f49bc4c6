"""No voice is lost, and none is moved in time."""

import io
import struct
import sys
from types import SimpleNamespace

import av
import numpy as np
import pytest

from recognizer.corpus import Clip, load_sample, recording_seconds, stream_audio
from recognizer.errors import InputError
from tests.corpus.making import encode, tone, wav_bytes, write

pytestmark = pytest.mark.filterwarnings("error")

RATE = 16_000
NOISE = np.random.default_rng(0).normal(0, 0.05, 6 * 48_000)


def piped(content, seconds=0.04, rate=RATE):
    blocks = stream_audio(io.BytesIO(content), seconds, rate)
    return np.concatenate([block.samples for block in blocks])


@pytest.fixture(params=["file", "pipe"])
def read(request, tmp_path):
    if request.param == "pipe":
        return piped
    return lambda content: load_sample(write(tmp_path / "read", content)).samples


def vowel(hertz, level, at, seconds=3):
    said = tone(hertz, 0.4, level=level) * np.hanning(6400)
    return np.pad(said, (round(at * RATE), round((seconds - at - 0.4) * RATE)))


def gain(mixed, voice):
    return abs(mixed @ voice) / (voice @ voice)


@pytest.mark.parametrize("at", [0.2, 1.2, 2.2], ids=["before", "at once", "after"])
@pytest.mark.parametrize("hiss", [0, 1e-4])
@pytest.mark.parametrize("channels", [(0, 1), (1, 0), (5, 2)])
def test_a_quiet_voice_keeps_its_level_beside_a_loud_one(read, at, hiss, channels):
    voices = vowel(700, 0.5, 1.2), vowel(1130, 0.02, at)
    call = np.random.default_rng(0).normal(0, hiss, (3 * RATE, max(channels) + 1))
    call[:, channels] += np.column_stack(voices)
    mixed = read(wav_bytes(call))
    assert [gain(mixed, voice) for voice in voices] == pytest.approx([1, 1], abs=0.03)


def test_a_voice_is_kept_in_a_channel_that_is_mostly_a_noisy_echo(read):
    loud, quiet = vowel(700, 0.5, 0.5), vowel(1130, 0.02, 2)
    echo = loud / 5 + np.random.default_rng(0).normal(0, 0.01, len(loud))
    assert gain(read(wav_bytes(np.column_stack([loud, echo + quiet]))), quiet) > 0.3


@pytest.mark.parametrize("phase", [1, -1])
def test_a_voice_is_not_cancelled_for_a_louder_one_in_the_opposite_phase(read, phase):
    loud, quiet = vowel(700, 0.5, 1), vowel(1130, 0.05, 1.2)
    both = np.outer(loud, [1, phase]) + np.outer(quiet, [1, -phase])
    assert gain(read(wav_bytes(both)), quiet) > 0.3


def test_a_voice_at_the_start_of_a_long_block_is_kept():
    early, late = vowel(1130, 0.1, 0.1, 20), vowel(700, 0.1, 19, 20)
    assert gain(piped(wav_bytes(np.column_stack([early, late])), 20), early) > 0.97


@pytest.mark.parametrize("form", [("flac", "flac"), ("ogg", "flac"), ("ogg", "libopus")])
@pytest.mark.parametrize("zeroed", [0, 1])
@pytest.mark.parametrize("share", [0.002, 0.3])
def test_a_damaged_stretch_is_refused(tmp_path, read, form, zeroed, share):
    content = encode(tmp_path / "a", NOISE, *form).read_bytes()
    start, lost = len(content) // 3, round(share * len(content))
    with pytest.raises(InputError, match="damaged"):
        read(content[:start] + bytes(zeroed * lost) + content[start + lost :])


def test_a_clip_that_starts_in_a_damaged_stretch_is_refused_and_a_later_one_is_true(tmp_path):
    content = encode(tmp_path / "a", NOISE, "flac", "flac").read_bytes()
    path = write(tmp_path / "a", content[: len(content) // 6] + content[len(content) // 2 :])
    with pytest.raises(InputError, match="damaged"):
        load_sample(Clip(path, 2.5, 3.5))
    np.testing.assert_allclose(load_sample(Clip(path, 5)).samples, NOISE[240_000:], atol=1e-4)


def remuxed(source, path, container, kept):
    with av.open(source) as whole, av.open(path, "w", format=container) as output:
        stream = output.add_stream_from_template(whole.streams.audio[0])
        for packet in whole.demux():
            if packet.size and kept(packet.pts * packet.time_base):
                packet.stream = stream
                output.mux(packet)
    return path


@pytest.mark.parametrize("kept", [lambda at: at > 2, lambda at: at < 4], ids=["start", "end"])
def test_a_flac_file_that_lost_whole_frames_is_refused(tmp_path, kept):
    whole = encode(tmp_path / "a", NOISE, "flac", "flac")
    with pytest.raises(InputError, match=r"damaged|cut short"):
        load_sample(remuxed(whole, tmp_path / "b", "flac", kept))


def test_a_flac_file_written_to_a_pipe_is_whole(read):
    pieces = []
    pipe = SimpleNamespace(write=lambda data: pieces.append(bytes(data)) or len(data))
    encode(pipe, NOISE, "flac", "flac")
    assert len(read(b"".join(pieces))) == len(NOISE)


def test_a_pause_in_a_browsers_recording_is_silence(tmp_path, read):
    whole = encode(tmp_path / "a", NOISE * (np.arange(len(NOISE)) > 240_000), "webm", "libopus")
    path = remuxed(whole, tmp_path / "b", "webm", lambda at: not 1 < at < 4)
    assert (np.abs(read(path.read_bytes())) > 0.02).argmax() == pytest.approx(240_000, abs=480)
    part = load_sample(Clip(path, 3, 5.5)).samples
    assert (len(part), (np.abs(part) > 0.02).argmax()) == (120_000, pytest.approx(96_000, abs=480))


def test_chained_ogg_is_read_through(tmp_path, read):
    links = [encode(tmp_path / name, NOISE, "ogg", "libopus").read_bytes() for name in "ab"]
    assert len(read(b"".join(links))) == pytest.approx(2 * len(NOISE), abs=480)


def understated(folder, *form, **options):
    """Six seconds under the header of the first two."""
    short, long = (
        encode(folder / "a", NOISE[:n], *form, **options).read_bytes() for n in (96_000, None)
    )
    header = len(short) - (len(long) - len(short)) // 2
    return short[:header] + long[header:]


@pytest.mark.parametrize("codec", ["pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le", "pcm_mulaw"])
@pytest.mark.parametrize("rf64", ["never", "always"])
def test_a_wav_header_that_says_too_little_loses_nothing(tmp_path, read, codec, rf64):
    content = understated(tmp_path, "wav", codec, rf64=rf64)
    np.testing.assert_allclose(read(content), NOISE, atol=0.01)
    assert recording_seconds(write(tmp_path / "a", content)) == pytest.approx(6)


@pytest.mark.parametrize("mark", [b"RF64", b"BW64"])
def test_a_wav_with_wide_sizes_is_whole_without_ffmpeg(tmp_path, read, monkeypatch, mark):
    saved = encode(tmp_path / "a", NOISE, "wav", "pcm_s24le", rf64="always").read_bytes()
    pieces = []
    pipe = SimpleNamespace(write=lambda data: pieces.append(bytes(data)) or len(data))
    encode(pipe, NOISE, "wav", "pcm_s24le", rf64="always")
    monkeypatch.setitem(sys.modules, "av", None)
    for content in (saved + b"axml\0\x10\0\0" + b"x" * 4096, b"".join(pieces)):
        np.testing.assert_allclose(read(mark + content[4:]), NOISE, atol=1e-4)
    with pytest.raises(InputError, match="cut short"):
        load_sample(write(tmp_path / "a", mark + saved[4:-9000]))


def test_cool_edits_floats_are_not_taken_for_integers(read):
    samples = (NOISE * 2**15).astype("<f4").tobytes()
    form = struct.pack("<IHHIIHHHH", 20, 1, 1, RATE, 4 * RATE, 4, 32, 2, 1)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(samples)) + samples
    np.testing.assert_allclose(
        read(b"RIFF" + struct.pack("<I", len(body)) + body), NOISE, atol=1e-4
    )


def test_a_tag_after_no_samples_is_no_sound(read):
    form = struct.pack("<IHHIIHH", 16, 1, 1, RATE, 2 * RATE, 2, 16)
    body = b"WAVEfmt " + form + b"data\0\0\0\0LIST\x10\0\0\0INFOINAM\4\0\0\0yes\0"
    with pytest.raises(InputError, match="no sound"):
        read(b"RIFF" + struct.pack("<I", len(body)) + body)


def test_24_bits_in_four_bytes_are_refused_and_not_taken_for_floats(read):
    """As `arecord -f S24_LE` writes them."""
    samples = np.rint(np.abs(NOISE) * 2**23).astype("<i4").tobytes()
    form = struct.pack("<IHHIIHH", 16, 1, 1, RATE, 4 * RATE, 4, 24)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(samples)) + samples
    with pytest.raises(InputError, match="S24_3LE"):
        read(b"RIFF" + struct.pack("<I", len(body)) + body)


@pytest.mark.parametrize("container", ["aiff", "caf", "w64"])
def test_another_header_that_says_too_little_is_refused(tmp_path, read, container):
    codec = "pcm_s16be" if container == "aiff" else "pcm_s16le"
    whole = encode(tmp_path / "a", NOISE, container, codec).read_bytes()
    assert len(read(whole)) == len(NOISE)
    with pytest.raises(InputError, match="damaged"):
        read(understated(tmp_path, container, codec))


def test_a_tag_after_the_samples_of_an_aiff_file_is_not_sound(tmp_path, read):
    content = encode(tmp_path / "a", NOISE, "aiff", "pcm_s16be").read_bytes()
    assert len(read(content + b"ANNO\0\1\0\0" + b"x" * 2**16)) == len(NOISE)


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le"])
@pytest.mark.parametrize("tag", [b"id3 \0\x10\0\0", b"ID3\3\0\0\0\0", b"APETAGEX"])
def test_a_tag_after_the_samples_is_not_sound(tmp_path, read, codec, tag):
    content = encode(tmp_path / "a", NOISE[:4801], "wav", codec).read_bytes()
    assert len(read(content + tag + b"x" * 4096)) == 4801


def test_wav_files_joined_end_to_end_are_refused(read):
    with pytest.raises(InputError, match="joined end to end"):
        read(2 * wav_bytes(tone()))


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("flac", "flac", {}),
        ("au", "pcm_s16be", {}),
        ("aiff", "pcm_s16be", {}),
        ("caf", "pcm_s16le", {}),
        ("w64", "pcm_s16le", {}),
        ("ogg", "libopus", {}),
        ("webm", "libopus", {}),
        ("ipod", "aac", {"movflags": "empty_moov"}),
        ("adts", "aac", {}),
        ("mp3", "libmp3lame", {}),
        ("mp3", "libmp3lame", {"id3v2_version": "0"}),
        ("mp3", "libmp3lame", {"id3v2_version": "0", "write_xing": "0"}),
    ],
)
def test_a_piped_file_is_known_though_a_rate_is_given(tmp_path, container, codec, options):
    content = encode(tmp_path / "a", NOISE, container, codec, **options).read_bytes()
    assert len(piped(content)) == pytest.approx(len(NOISE), abs=3000)


def test_a_piped_file_that_needs_seeking_is_refused(tmp_path):
    with pytest.raises(InputError, match="no format that can be read"):
        piped(encode(tmp_path / "a", NOISE, "wv", "wavpack").read_bytes())


def test_a_broadcast_that_is_joined_within_a_frame_is_not_raw_sound(tmp_path):
    content = encode(tmp_path / "a", NOISE, "mp3", "libmp3lame").read_bytes()
    assert len(piped(content[1000:])) == pytest.approx(len(NOISE), abs=8000)


@pytest.mark.parametrize("level", [1e-4, 0.05, 0.5])
@pytest.mark.parametrize("start", [b"\xff\xfb\x90\x00", b"\xff\xf1\x50\x80", b"\xff\xff"])
def test_raw_sound_may_start_like_a_frame(level, start):
    content = start + wav_bytes(NOISE[:RATE] * level / 0.05)[44:]
    np.testing.assert_array_equal(piped(content) * 2**15, np.frombuffer(content, "<i2"))
