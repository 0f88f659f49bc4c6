import io
import os
import struct
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
import soxr

from recognizer.corpus import (
    Clip,
    fingerprint,
    limits,
    load_sample,
    recording_seconds,
    stream_audio,
)
from recognizer.corpus.audio.containers import DecodedTrack, PcmTrack, file_track
from recognizer.errors import InputError
from tests.corpus.making import encode, tone, wav_bytes, write

pytestmark = pytest.mark.filterwarnings("error")


def test_wav_is_read_exactly_whatever_its_path(tmp_path):
    sound = load_sample(write(tmp_path / "数据" / "하나" / "http:01.txt", tone()))
    assert sound.rate == 16000
    np.testing.assert_allclose(sound.samples, tone(), atol=2**-16 + 1e-7)


@pytest.mark.parametrize("name", ["clip.mp3", "clip.wav", "clip"])
def test_content_decides_the_format(tmp_path, name):
    sound = load_sample(encode(tmp_path / name, tone(rate=48000), "ipod", "aac"))
    assert np.corrcoef(sound.samples[:12000], tone(rate=48000))[0, 1] > 0.99


@pytest.mark.parametrize(("container", "codec"), [("wav", "pcm_s16le"), ("flac", "flac")])
def test_a_tag_in_latin_1_does_not_stop_the_reading(tmp_path, container, codec):
    path = encode(tmp_path / "a", tone(rate=48000), container, codec)
    assert b"Lavf" in (content := path.read_bytes())  # the encoder's name
    assert load_sample(write(path, content.replace(b"Lavf", b"caf\xe9"))).seconds == 0.25


def test_a_long_file_that_is_not_wav_is_read_without_a_warning(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 4 * 48000)
    assert load_sample(encode(tmp_path / "a", noise, "au", "pcm_s16be")).seconds == 4


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0, 0, 0)])
def test_channels_are_mixed_without_losing_the_voice(tmp_path, gains):
    sound = load_sample(write(tmp_path / "a.wav", np.outer(tone(), gains)))
    np.testing.assert_allclose(sound.samples, tone(), atol=1e-4)


def test_silent_stereo_is_silence(tmp_path):
    assert not load_sample(write(tmp_path / "a.wav", np.zeros((1, 2)))).samples.any()


@pytest.mark.parametrize(
    ("container", "codec", "tolerance"),
    [
        ("wav", "pcm_s16le", 0),
        ("flac", "flac", 0),
        ("ipod", "aac", 0.02),
        ("mp3", "libmp3lame", 0.02),
        ("ogg", "libopus", 0.02),
        ("wav", "libmp3lame", 0.02),
        ("wav", "adpcm_ima_wav", 0),
        ("wav", "adpcm_ms", 0),
        ("w64", "adpcm_ms", 0),
    ],
)
def test_a_clip_is_that_part_of_the_whole_and_little_else_is_decoded(
    tmp_path, monkeypatch, container, codec, tolerance
):
    sweep = 0.3 * np.sin(300 * np.linspace(0, 8, 8 * 48000) ** 2)
    path = encode(tmp_path / "long", sweep, container, codec)
    whole = load_sample(path).samples
    kind = PcmTrack if codec == "pcm_s16le" else DecodedTrack
    decoded, frames = [], kind.frames

    def counting(*arguments):
        for frame in frames(*arguments):
            decoded.append(frame.samples.shape[1])
            yield frame

    monkeypatch.setattr(kind, "frames", counting)
    part = load_sample(Clip(path, 6.25, 6.75)).samples
    np.testing.assert_allclose(part, whole[300_000:324_000], atol=tolerance)
    assert 24_000 <= sum(decoded) < 3 * 48000


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_big_endian_wav_is_the_same_sound(tmp_path, width):
    levels = np.rint(tone(441.3, 3) * 2 ** (8 * width - 1)).astype(int) + 128 * (width == 1)
    data = b"".join(2 * level.to_bytes(width, "big", signed=width > 1) for level in levels.tolist())
    form = struct.pack(">IHHIIHH", 16, 1, 2, 16000, 32000 * width, 2 * width, 8 * width)
    body = b"WAVEfmt " + form + b"data" + len(data).to_bytes(4) + data
    path = write(tmp_path / "a.wav", b"RIFX" + len(body).to_bytes(4) + body)
    np.testing.assert_allclose(load_sample(path).samples, tone(441.3, 3), atol=0.005)
    part = load_sample(Clip(path, 2, 2.5)).samples
    np.testing.assert_allclose(part, tone(441.3, 3)[32000:40000], atol=0.005)
    with pytest.raises(InputError, match="cut short"):
        load_sample(write(path, path.read_bytes()[:40000]))


@pytest.mark.parametrize("codec", ["u8", "s16le", "s24le", "s32le", "f32le", "f64le"])
def test_uncompressed_wav_is_read_as_ffmpeg_reads_it(tmp_path, codec):
    noise = np.random.default_rng(0).uniform(-1, 1, 50_001)
    ours, theirs = (encode(tmp_path / kind, noise, kind, f"pcm_{codec}") for kind in ("wav", "w64"))
    expected = load_sample(theirs).samples[: len(noise)]  # Wave64 pads its samples
    np.testing.assert_array_equal(load_sample(ours).samples, expected)
    piped = [block.samples for block in stream_audio(io.BytesIO(ours.read_bytes()))]
    np.testing.assert_array_equal(np.concatenate(piped), expected)


def word(rng):
    """A second of a quiet room, with a vowel in the middle."""
    return np.pad(tone(700, 0.4, level=0.1) * np.hanning(6400), 4800) + rng.normal(0, 3e-4, 16000)


@pytest.mark.parametrize("noise", ["hiss", "hum", "rumble", "the word in hiss"])
@pytest.mark.parametrize("side", [0, 1])
def test_a_noisy_channel_does_not_hide_a_clean_one(tmp_path, noise, side):
    rng = np.random.default_rng(0)
    clean, hiss = word(rng), rng.normal(0, 0.2, 16000)
    other = {
        "hiss": hiss,
        "hum": tone(50, 1, level=0.5) + hiss / 100,
        "rumble": np.convolve(hiss, np.ones(100) / 10, "same"),
        "the word in hiss": 6 * clean + hiss / 8,
    }[noise]
    path = write(tmp_path / "a.wav", np.roll(np.column_stack([clean, other]), side, axis=1))
    np.testing.assert_allclose(load_sample(path).samples, clean, atol=1e-4)


def test_a_click_on_a_dead_channel_does_not_displace_the_voice(tmp_path):
    click = np.zeros(16000)
    click[100] = 0.05
    path = write(tmp_path / "a.wav", np.column_stack([click, tone(seconds=1)]))
    np.testing.assert_allclose(load_sample(path).samples, tone(seconds=1), atol=1e-3)


def test_a_noisy_channel_stays_out_through_a_long_pause(tmp_path):
    rng = np.random.default_rng(0)
    clean = np.concatenate([word(rng), rng.normal(0, 3e-4, 12 * 16000)])
    path = write(tmp_path / "a.wav", np.column_stack([rng.normal(0, 0.2, len(clean)), clean]))
    mixed = np.concatenate([block.samples for block in stream_audio(path, 0.5)])
    np.testing.assert_allclose(mixed, clean, atol=1e-4)


class Trickle:
    """A pipe that cannot seek, and gives a little at a time."""

    def __init__(self, content):
        self.content = io.BytesIO(content)

    def read(self, size):
        return self.content.read(min(size, 777))


@pytest.mark.parametrize("form", ["pcm", "wav", "endless wav", "flac", "ogg"])
def test_a_stream_is_decoded_as_it_arrives(tmp_path, form):
    sound = tone(441.3, 12, 48000) + np.random.default_rng(0).normal(0, 0.01, 12 * 48000)
    wav = wav_bytes(sound, 48000)
    content = {
        "pcm": lambda: wav[44:],
        "wav": lambda: wav,
        "endless wav": lambda: b"RIFF\xff\xff\xff\x7f" + wav[8:40] + b"\0\0\0\x7f" + wav[44:],
        "flac": lambda: encode(tmp_path / "a", sound, "flac", "flac").read_bytes(),
        "ogg": lambda: encode(tmp_path / "a", sound, "ogg", "flac").read_bytes(),
    }[form]()
    pipe = Trickle(content)
    blocks = stream_audio(pipe, 0.1, rate=48000 if form in ("pcm", "wav") else None)
    first = next(blocks)
    assert pipe.content.tell() < len(content) / (4 if form in ("flac", "ogg") else 40)
    samples = np.concatenate([block.samples for block in (first, *blocks)])
    assert first.rate == 48000
    np.testing.assert_allclose(samples, sound, atol=1e-4)


def test_a_stream_may_stop_within_a_sample_and_ctrl_c_is_not_its_end():
    assert sum(block.seconds for block in stream_audio(Trickle(bytes(32001)), rate=16000)) == 1

    class Interrupted(Trickle):
        def read(self, size):
            if data := super().read(size):
                return data
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(stream_audio(Interrupted(bytes(32000)), rate=16000))


def test_a_wav_file_that_outgrew_its_header_is_read_to_its_end(tmp_path):
    header, samples = wav_bytes(tone(seconds=1))[:44], wav_bytes(tone(441.3, 3))[44:]
    path = write(tmp_path / "a.wav", header + samples)
    assert recording_seconds(path) == 3
    np.testing.assert_allclose(
        load_sample(Clip(path, 2.5)).samples, tone(441.3, 3)[40000:], atol=1e-4
    )


def test_silence_past_an_outgrown_header_is_not_searched_for_tags():
    class Counting(io.BytesIO):
        taken = 0

        def read(self, size):
            self.taken += len(data := super().read(size))
            return data

    with file_track(file := Counting(wav_bytes(tone()) + bytes(2**23))):
        assert file.taken < 2**20


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(wav_bytes(tone()))))
    assert sum(block.seconds for block in stream_audio("-")) == 0.25
    with pytest.raises(InputError, match="standard input: no sound arrived"):
        next(stream_audio("-"))


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("wav", "pcm_s16le"),
        ("aiff", "pcm_s16be"),
        ("au", "pcm_s16be"),
        ("caf", "pcm_s16le"),
        ("flac", "flac"),
        ("ipod", "aac"),
        ("mp3", "libmp3lame"),
        ("ogg", "libopus"),
        ("webm", "libopus"),
    ],
)
def test_a_file_that_lost_its_end_is_refused(tmp_path, container, codec):
    path = encode(tmp_path / "a", tone(441.3, 4, 48000), container, codec)
    assert load_sample(path).seconds == pytest.approx(4, abs=0.05)
    content = path.read_bytes()
    for share in (0.6, 0.96):
        with pytest.raises(InputError, match=r"damaged|cut short|no sound track"):
            load_sample(write(path, content[: round(share * len(content))]))


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("wav", "pcm_s16le"),
        ("au", "pcm_s16be"),
        ("caf", "pcm_s16le"),
        ("adts", "aac"),
        ("mp3", "libmp3lame"),
        ("webm", "libopus"),
    ],
)
def test_a_file_written_to_a_pipe_is_whole_though_it_states_no_length(tmp_path, container, codec):
    pieces = []
    pipe = SimpleNamespace(write=lambda data: pieces.append(bytes(data)) or len(data))
    encode(pipe, np.pad(tone(441.3, 1, 48000), (48000, 0)), container, codec)
    path = write(tmp_path / "a", b"".join(pieces))
    assert load_sample(path).seconds == pytest.approx(2, abs=0.06)


def test_an_aiff_file_that_declares_gigabytes_is_whole(tmp_path):
    content = bytearray(encode(tmp_path / "a", tone(rate=48000), "aiff", "pcm_s16be").read_bytes())
    frames, size = content.index(b"COMM") + 10, content.index(b"SSND") + 4
    for at, value in {4: 0x7F000050, frames: 0x3F800000, size: 0x7F000008}.items():
        content[at : at + 4] = value.to_bytes(4)
    assert load_sample(write(tmp_path / "a", bytes(content))).seconds == 0.25


@pytest.mark.parametrize(("start", "end"), [(0, 250), (0.5, None), (90, 91), (0.2, 0.1)])
def test_a_clip_outside_its_recording_is_refused(tmp_path, start, end):
    with pytest.raises(InputError, match=r"a\.wav: .*(ends|cannot run)"):
        load_sample(Clip(write(tmp_path / "a.wav", tone()), start, end))


def test_a_long_recording_streams_in_bounded_memory_but_is_not_loaded_whole(tmp_path):
    count = (limits.CLIP_SECONDS + 1) * 4000
    path = write(tmp_path / "long.wav", wav_bytes(np.zeros(count), 4000))
    tracemalloc.start()
    total = sum(len(block.samples) for block in stream_audio(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == count
    assert peak < count  # A quarter of the floats' size.
    with pytest.raises(InputError, match="limit of 10 minutes"):
        load_sample(path)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.wav", tone())
    with pytest.raises(InputError, match="no format"):
        load_sample(Clip(write(tmp_path / "list.m3u8", text)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (np.random.default_rng(0).bytes(500), "no format"),
        (wav_bytes(np.zeros(0)), "no sound"),
        (wav_bytes(tone(), rate=10), "sample rate"),
        (wav_bytes(tone())[:3000], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_named_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "bad.wav" if content is None else write(tmp_path / "bad.wav", content)
    with pytest.raises(InputError, match=rf"bad\.wav: .*{cause}"):
        load_sample(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    with pytest.raises(InputError, match="pipe or a device"):
        load_sample(tmp_path / "pipe.wav")


def test_fingerprints_follow_content_and_span_but_not_names(tmp_path):
    a, b = write(tmp_path / "a.wav", tone()), write(tmp_path / "b.wav", tone())
    assert fingerprint(a) == fingerprint(Clip(b)) == fingerprint(str(b))
    before = {fingerprint(Clip(a, *span)) for span in [(), (0, 0.1), (0.1, 0.2)]}
    write(a, tone(seconds=0.3))
    after = {fingerprint(Clip(a, *span)) for span in [(), (0, 0.1), (0.1, 0.2)]}
    assert len(before | after) == 6


def test_every_transcoding_holds_the_same_sound(shared):
    def at_8k(path):
        sound = load_sample(path)
        samples = soxr.resample(sound.samples, sound.rate, 8000)[:8000]
        return samples / np.linalg.norm(samples)

    folder = shared / "formats" / "audio" / "transcoded"
    reference = at_8k(folder / "yes.wav")
    # Lossy formats may shift the sound by a few milliseconds.
    likeness = {p.name: np.correlate(at_8k(p), reference[80:-80]).max() for p in folder.iterdir()}
    assert len(likeness) >= 18
    assert min(likeness.values()) > 0.9, likeness


def test_other_programs_recordings_are_read(shared):
    audio_files = shared / "formats" / "audio"
    levels = [load_sample(p).samples.std() for p in audio_files.glob("speech_recognition/audio*")]
    np.testing.assert_allclose(levels, 0.0663, atol=2e-4)
    seconds = {
        "lhotse/stereo.sph": 1,
        "lhotse/stereo.mp3": 1,
        "lhotse/stereo.opus": 1,
        "lhotse/mono_c0.opus": 0.5,
        "pydub/format_test.m4a": 9.66,
        "pydub/test5.webm": 1.48,
    }
    read = {name: load_sample(audio_files / name).seconds for name in seconds}
    assert read == pytest.approx(seconds, abs=0.02)
