"""How many wake words and commands are found, and how often other talk is taken for them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.listening import RATE, TAKES, WAKE_WORDS, Setting, as_pcm, read, taught
from recognizer import Audio, CommandStream, Model, spot
from recognizer.search.commands import AWAKE

_SNR_DB = 10
_LOUDEST = 2048  # samples: 128 ms
_COMMAND_TAKES = 25  # of each word
_TALK_PIECES = 200


def wake_words(setting: Setting) -> Iterator[str]:
    folder, skipped = ("teach", TAKES) if setting.validation else ("test", 0)
    paths = [
        p for word in WAKE_WORDS for p in setting.files(f"wake-words/{folder}/{word}")[skipped:]
    ]
    said = np.array([path.parent.name for path in paths])
    kitchen, rng = read(setting.corpora / "background/kitchen.opus"), np.random.default_rng(0)
    clean = [np.pad(read(path), RATE // 2) for path in paths]
    noisy = [as_pcm(_in_noise(take, kitchen, rng)) for take in clean]
    talk = list(setting.background())
    clips, hours = [*noisy, *map(as_pcm, clean), *talk], sum(map(len, talk)) / RATE / 3600

    def row(name: str, words: Sequence[str], found: list[list[str]]) -> str:
        takes, alarms = found[: -len(talk)], [word for clip in found[-len(talk) :] for word in clip]
        hits = np.array([word in heard for word, heard in zip([*said] * 2, takes, strict=True)])
        in_noise, in_quiet = hits.reshape(2, -1)[:, np.isin(said, words)].mean(axis=1)
        counts = [alarms.count(word) for word in words]
        rate = f"{sum(counts) / len(words) / hours:.2f} ({', '.join(map(str, counts))})"
        return f"| {name} | {in_noise:.1%} | {rate} | {in_quiet:.1%} |"

    yield f"{len(said)} takes from {folder}/, and {hours:.2f} hours of talk.\n"
    yield f"| | Found at {_SNR_DB} dB | False alarms a word-hour (counts) | Found without noise |"
    yield "|---|---|---|---|"
    ours = [_spotted(setting.model, clip) for clip in clips]
    yield row("Ours", WAKE_WORDS, ours)
    yield row('Ours, "alexa" alone', ["alexa"], ours)
    if setting.peers:
        yield row(
            "pocketsphinx", WAKE_WORDS, setting.run_peer("pocketsphinx", WAKE_WORDS, clips)[0]
        )
        found = setting.run_peer("openWakeWord", ["alexa"], clips)[0]
        yield row('openWakeWord\'s own "alexa"', ["alexa"], found)


def _in_noise(take: np.ndarray, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The ratio is between the loudest 128 ms of the take and of its stretch of noise."""
    stretch = noise[rng.integers(len(noise) - len(take)) :][: len(take)]
    speech, din = (
        sliding_window_view(each**2, _LOUDEST)[:: _LOUDEST // 16].sum(axis=1).max()
        for each in (take, stretch)
    )
    return take + stretch * np.sqrt(speech / din / 10 ** (_SNR_DB / 10))


def _spotted(model: Model, clip: np.ndarray) -> list[str]:
    return [word.label for word in spot(model, Audio(clip, RATE))]


def commands(setting: Setting) -> Iterator[str]:
    """Strangers' one-syllable commands, alone and after a wake word; and talk in their place."""
    wake, takes = "computer", setting.command_takes
    model = taught({wake: setting.wake_takes[wake], **takes})
    call = as_pcm(read(setting.wake_takes[wake][0]))
    call = call[: round((next(spot(model, Audio(call, RATE))).end + 0.3) * RATE)]

    def after_wake(clip: np.ndarray) -> list[str]:
        stream = CommandStream(model, RATE, wake=wake)
        found = stream.feed(np.concatenate([call, clip])) + stream.finish()
        return [word.label for word in found if word.label != wake]

    folder = "train" if setting.validation else "test"
    said = []
    for word in takes:
        paths = [
            p for p in setting.files(f"speech-commands/{folder}/{word}") if p not in takes[word]
        ]
        said += [(word, as_pcm(read(path))) for path in paths[:_COMMAND_TAKES]]
    size = round(AWAKE * RATE)
    pieces = [
        talk[at : at + size] for talk in setting.background() for at in range(0, len(talk), size)
    ]
    pieces = pieces[:: -(-len(pieces) // _TALK_PIECES)]
    yield f"{len(said)} commands from {folder}/, and {len(pieces)} pieces of talk.\n"
    yield f"| | Commands found | Taken for another | {AWAKE:g} s of talk taken for one |"
    yield "|---|---|---|---|"
    for name, hear in [
        ("Alone", lambda clip: _spotted(model, clip)),
        ("After the wake word", after_wake),
    ]:
        heard = [(word, hear(clip)) for word, clip in said]
        right = np.mean([found == [word] for word, found in heard])
        wrong = np.mean([found not in ([], [word]) for word, found in heard])
        fooled = np.mean([bool(hear(piece)) for piece in pieces])
        yield f"| {name} | {right:.1%} | {wrong:.1%} | {fooled:.1%} |"
