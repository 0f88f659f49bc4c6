"""Measure listening in the conditions of a real home, and print Markdown. It needs sox.

Wake words and commands are taught from five takes, and strangers say them. All that this
reads is test data: scripts/defaults.py calibrator shows the same on validation data.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import measuring
import numpy as np
from benchmarks.listening import CHUNK, TAKES, WAKE_WORDS, as_pcm, read, run_peer, taught

from measurements.homes import RATE, Home, cut_tightly
from measurements.strangers import five_takes
from recognizer import Audio, Detection, KeywordStream, Model, Recipe, spot, spot_files

SETTINGS = (0.5, 5.0, 50.0)
_LOOSE = 20.0  # false alarms an hour; at this setting, hits are ranked by their confidence
_PEERS_WORD = "alexa"  # the one of the three that openWakeWord has a model of
_COMMAND_TAKES = 50  # of each word


def _files(folder: Path) -> list[Path]:
    return sorted(folder.iterdir())


def _false_alarms(model: Model, talk: Path, setting: float) -> tuple[list[Detection], float]:
    """All that is found in `talk`, and its word-hours."""
    scans = list(spot_files(model, [talk], setting))
    hours = sum(scan.seconds for scan in scans) / 3600
    return [word for scan in scans for word in scan.words], hours * len(model.labels)


def _rates(model: Model, talk: Path) -> str:
    found = (_false_alarms(model, talk, setting) for setting in SETTINGS)
    rates = ", ".join(f"{len(words) / hours:.2f}" for words, hours in found)
    return f"False alarms a word-hour with --false-alarms {SETTINGS}: {rates}"


def _delay(model: Model, take: np.ndarray, home: Home) -> float:
    """Seconds from the end of `take` until a stream of 80 ms chunks gives a word."""
    word = cut_tightly(take)
    lead = len(word) % (RATE // 2)  # so that words begin at any point of the stream's own rhythm
    sound, stream = home.quiet(np.pad(word, (lead, RATE))), KeywordStream(model, RATE)
    for stop in range(CHUNK, len(sound), CHUNK):
        if stream.feed(sound[stop - CHUNK : stop]):
            return (stop - RATE // 2 - lead - len(word)) / RATE
    return np.inf


def wake_words(corpora: Path, peers: str | None) -> Iterator[str]:
    folders = {word: _files(corpora / "wake-words/teach" / word) for word in WAKE_WORDS}
    model = taught({word: files[:TAKES] for word, files in folders.items()})
    said = [
        (word, read(path))
        for word in WAKE_WORDS
        for path in _files(corpora / "wake-words/test" / word)
    ]
    talk = corpora / "background/speech"
    talkers = np.concatenate([read(path, 30) for path in _files(talk)])
    kitchen = Home([read(corpora / "background/kitchen.opus")], talkers)
    sounds = [np.trim_zeros(read(path)) for path in _files(corpora / "background/sounds")]
    others = Home([sound for sound in sounds if len(sound) > RATE], talkers)
    conditions = {name.replace("Noise", "Kitchen"): c for name, c in kitchen.conditions().items()}
    conditions |= {
        name.replace("Noise", "Household and outdoor sounds"): condition
        for name, condition in others.conditions().items()
        if "Noise" in name
    }
    alarms, hours = _false_alarms(model, talk, _LOOSE)
    bar = {w: max((a.confidence for a in alarms if a.label == w), default=0) for w in WAKE_WORDS}
    yield f"{len(said)} takes, and {hours / len(WAKE_WORDS):.2f} hours of talk.\n"
    yield '| Found | By default | With no false alarm | "alexa" alone | By openWakeWord |'
    yield "|---|---|---|---|---|"
    alexa = np.array([word == _PEERS_WORD for word, _ in said])
    for name, condition in conditions.items():
        heard = [(word, condition(take)) for word, take in said]
        best = [_confidence(model, word, sound) for word, sound in heard]
        clean = np.greater(best, [bar[word] for word, _ in said])
        found, theirs = np.array(best) >= 0.5, ""
        if peers:
            sounds = [sound for word, sound in heard if word == _PEERS_WORD]
            theirs = f"{np.mean(_openwakeword(peers, sounds) > 0):.1%}"
        ours = " | ".join(f"{each.mean():.1%}" for each in (found, clean, found[alexa]))
        yield f"| {name} | {ours} | {theirs} |"
    if peers:
        own = sum(each.label == _PEERS_WORD and each.confidence >= 0.5 for each in alarms)
        other = sum(_openwakeword(peers, [read(path)]).sum() for path in _files(talk))
        yield f'\nFalse alarms of "alexa" in the talk: {own} of ours, and {other} of openWakeWord'
    yield f"\n{_rates(model, talk)}"
    delays = np.quantile([_delay(model, take, kitchen) for _, take in said[::3]], (0.5, 0.9))
    yield "Delay in quiet: {:.2f} s at the median, {:.2f} s for nine in ten".format(*delays)


def _openwakeword(peers: str, sounds: Sequence[np.ndarray]) -> np.ndarray:
    """How often its own model fires in each."""
    found, _ = run_peer(peers, "openWakeWord", [_PEERS_WORD], [*map(as_pcm, sounds)])
    return np.array([*map(len, found)])


def _confidence(model: Model, word: str, sound: np.ndarray) -> float:
    found = spot(model, Audio(sound, RATE), _LOOSE)
    return max((each.confidence for each in found if each.label == word), default=0.0)


def commands(corpora: Path, _peers: str | None) -> Iterator[str]:
    """Each clip with 0.5 s of faint noise on both sides, end to end."""
    folders = _files(corpora / "speech-commands/test")
    paths = [path for folder in folders for path in _files(folder)[::3][:_COMMAND_TAKES]]
    home = Home([], np.zeros(0))
    clips = [home.quiet(read(path)) for path in paths]
    for first in range(3):
        model = five_takes(corpora, Recipe.of(), first)
        heard = _by_clip(model, clips)
        right = np.mean([words == [p.parent.name] for words, p in zip(heard, paths, strict=True)])
        alone = [answer.label for answer in model.recognize([Audio(clip, RATE) for clip in clips])]
        same = np.mean([w == [a] * bool(a) for w, a in zip(heard, alone, strict=True)])
        yield f"Said alone: {right:.1%} of {len(clips)} heard; {same:.1%} as `recognize` has it"
        yield _rates(model, corpora / "background/speech")


def _by_clip(model: Model, clips: Sequence[np.ndarray]) -> list[list[str]]:
    ends, heard = np.cumsum([*map(len, clips)]) / RATE, [list[str]() for _ in clips]
    for word in spot(model, Audio(np.concatenate(clips), RATE)):
        heard[ends.searchsorted(word.start)].append(word.label)
    return heard


TASKS = {"wake-words": wake_words, "commands": commands}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers", metavar="PYTHON", help="one that has openwakeword 0.4.0")
    arguments = parser.parse_args()
    for name in arguments.only:
        for line in TASKS[name](measuring.corpora(), arguments.peers):
            print(line, flush=True)
