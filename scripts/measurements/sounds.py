"""Measure sounds beside words, for docs/how-to/sounds.md.

NONVERBAL is the `dataset` folder of Deeply's Nonverbal Vocalization Dataset. Half of its people
are for validation. With --validation, the talk is that which scripts/distil.py held out in WORK.
"""

import argparse
import logging
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from distillation.export import talk_and_noise
from distillation.recordings import Pack
from measuring import corpora

from measurements.synthetic_sounds import RATE, SOUNDS, synthetic_sound
from recognizer import (
    Audio,
    KeywordStream,
    Model,
    Onset,
    Recipe,
    load_corpus,
    load_sample,
    spot,
    train,
)
from recognizer.corpus import find_recordings, fingerprint, stream_audio
from recognizer.modalities.speech import sounds as learning
from recognizer.modalities.speech.speechless import speechless_classes
from recognizer.model.extraction import Source
from recognizer.search.sounds import SoundSpotter
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.events import EventFrontEnd, Heard

REAL = ("lip-popping", "lip-smacking", "teeth-chattering", "throat-clearing", "sneezing")
TAKES, SETTINGS = 10, (0.5, 3.0)
Clips = dict[str, list[Audio]]


def audio(sample: object) -> Audio:
    clip = load_sample(sample)
    assert isinstance(clip, Audio)
    return clip


def whole(path: Path) -> Audio:
    """A recording that is too long for a clip."""
    blocks = [*stream_audio(path)]
    return Audio(np.concatenate([block.samples for block in blocks]), blocks[0].rate)


def people(folder: Path, *, validation: bool) -> list[Audio]:
    """One clip of each person."""
    paths = {path.name.split("_")[0]: path for path in sorted(folder.glob("*.wav"))}
    return [audio(paths[who]) for who in paths if zlib.crc32(who.encode()) % 2 != validation]


def halves(clip: Audio) -> tuple[Audio, Audio] | None:
    """Cut where its middle third is quietest, if the sound is on both sides."""
    levels = np.array([part.std() for part in np.array_split(clip.samples, 30)])
    cut = 10 + int(levels[10:20].argmin())
    if min(levels[:cut].max(), levels[cut + 1 :].max()) < max(levels.max() / 2, 4 * levels[cut]):
        return None
    first, second = np.split(clip.samples, [round((cut + 0.5) / 30 * len(clip.samples))])
    return Audio(first, clip.rate), Audio(second, clip.rate)


def in_quiet(clip: Audio) -> Audio:
    """With half a second on each side, in noise 50 dB below its peak."""
    padded = np.pad(clip.samples, clip.rate // 2)
    noise = np.random.default_rng(len(padded)).normal(size=len(padded))
    return Audio(padded + 3e-3 * np.abs(padded).max() * noise, clip.rate)


def tasks(nonverbal: Path, validation: bool) -> Iterator[tuple[str, Clips, Clips]]:
    """A name, the takes to teach, and the clips to find."""
    known = {name: people(nonverbal / name, validation=True) for name in REAL}
    others = {name: people(nonverbal / name, validation=validation) for name in REAL}
    taught = {name: clips[:TAKES] for name, clips in known.items()}
    yield "other people", taught, {name: others[name][TAKES * validation :] for name in REAL}
    pairs = {name: [*filter(None, map(halves, others[name]))][:TAKES] for name in REAL}
    first, second = ({n: [p[at] for p in own] for n, own in pairs.items() if own} for at in (0, 1))
    yield "same people", first, second
    source = 0 if validation else 100

    def made(sources: range, takes: range) -> Clips:
        return {n: [synthetic_sound(n, s, t) for s in sources for t in takes] for n in SOUNDS}

    own = made(range(source, source + 1), range(TAKES))
    yield "synthetic, same source", own, made(range(source, source + 1), range(TAKES, 3 * TAKES))
    yield "synthetic, other sources", own, made(range(source + 1, source + 21), range(1))


def columns(clips: Clips) -> tuple[list[Audio], list[str]]:
    names = [name for name, own in clips.items() for _ in own]
    return [clip for own in clips.values() for clip in own], names


def teach(words: Clips, sounds: Clips) -> Model:
    return train(*columns(words | sounds), sounds=[*sounds], jobs=1)


def fired(model: Model, heard: Sequence[Heard], setting: float) -> Counter[str]:
    """Sounds in each of several recordings, added up."""
    assert model.sounds
    counts = Counter[str]()
    for each in heard:
        spotter = SoundSpotter(model.sounds, setting)
        found = [*spotter.push(each), *spotter.finish()]
        counts.update(sound.label for sound, _ in found if not isinstance(sound, Onset))
    return counts


def hear(clip: Audio) -> Heard:
    return FRONTEND.stream(clip.rate).finish(clip.samples)


def timing(model: Model, tests: Clips) -> None:
    """Live, in blocks of 10 ms. The synthetic sounds' ends are known."""
    for name, clips in tests.items():
        delays: dict[str, list[float]] = {}
        for clip in clips:
            stream, samples = KeywordStream(model, RATE, SETTINGS[-1]), in_quiet(clip).samples
            for at in range(0, len(samples), RATE // 100):
                for each in stream.feed(samples[at : at + RATE // 100]):
                    begins = isinstance(each, Onset) or name in ("click", "pop")
                    delay = at / RATE + 0.01 - 0.5 - (0 if begins else clip.seconds)
                    kind = f"{each.label} after its {'start' if begins else 'end'}"
                    delays.setdefault(kind, []).append(delay)
        for kind, own in delays.items():
            print(
                f"  {name}: {len(own)} x {kind}, {np.median(own):.2f} s, at most {max(own):.2f} s"
            )


def right(model: Model, clips: Clips) -> str:
    answers = [(n, a) for n, own in clips.items() for a in model.recognize(own, jobs=1)]
    best = np.mean([answer.alternatives[0].label == name for name, answer in answers])
    accepted = np.mean([answer.label == name for name, answer in answers])
    return f"{best:.1%} best guess, {accepted:.1%} accepted and right, of {len(answers)}"


def commands(split: str, part: slice) -> Clips:
    folders = sorted(path for path in (corpora() / "speech-commands" / split).iterdir())
    return {f.name: [*map(audio, load_paths(f)[part])] for f in folders if f.is_dir()}


def load_paths(folder: Path) -> list[Path]:
    return sorted(find_recordings(folder))


def speechless(samples: Sequence[object], labels: Sequence[str]) -> set[str]:
    return speechless_classes([Source(x, "", fingerprint(x)) for x in samples], labels)


def words_taken_for_sounds() -> None:
    """Classes of one take and of three, from the training splits."""
    for name in ("fsdd/train.csv", "arabic-commands/train.csv", "speech-commands/train"):
        corpus = load_corpus(corpora() / name)
        picked = np.random.default_rng(0).permutation(len(corpus))[:300]
        samples = [corpus.samples[index] for index in picked]
        for takes in (1, 3):
            sounds = speechless(samples, [str(at // takes) for at in range(len(samples))])
            print(f"{name}: {len(sounds)} of {len(samples) // takes} classes of {takes} are sounds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nonverbal", type=Path, metavar="NONVERBAL")
    parser.add_argument("--validation", type=Path, metavar="WORK")
    parser.add_argument("--ridge", type=float, nargs="+", default=[learning.RIDGE])
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    words, noises = commands("train", slice(0, 350, 70)), []
    if validation := bool(options.validation):
        words_taken_for_sounds()
        said = talk_and_noise(Pack.kept(options.validation / "held-out.f16"), [], 2)
        talk = [hear(Audio(np.concatenate(said[at::20]), RATE)) for at in range(20)]
        spoken = commands("train", slice(1, None, 14))
    else:
        talk = [hear(whole(path)) for path in load_paths(corpora() / "background/speech")]
        noises = [hear(in_quiet(audio(p))) for p in load_paths(corpora() / "background/sounds")]
        spoken = commands("test", slice(None, None, 2))
    hours = sum(len(each.spectra) for each in talk) / 25 / 3600
    alone = [hear(in_quiet(clip)) for clips in spoken.values() for clip in clips]
    print(f"{hours:.2f} hours of talk. Words alone: {right(teach(words, {}), spoken)}")
    for learning.RIDGE in options.ridge:
        for task, taught, tests in tasks(options.nonverbal, validation):
            model = teach(words, taught)
            print(f"\n{task}, ridge {learning.RIDGE}")
            print("  known as sounds unasked:", *sorted(speechless(*columns(taught))))
            print(f"  words: {right(model, spoken)}\n  sounds: {right(model, tests)}")
            heard = {name: [hear(in_quiet(clip)) for clip in own] for name, own in tests.items()}
            for setting in SETTINGS:
                alarms = fired(model, talk, setting)
                for name, clips in heard.items():
                    found = [fired(model, [clip], setting) for clip in clips]
                    hits, wrong = (
                        sum(name in f for f in found),
                        sum(bool({*f} - {name}) for f in found),
                    )
                    print(
                        f"  at {setting:g}: {name}: {hits} of {len(clips)} found, {wrong} with"
                        f" another sound, {alarms[name] / hours:.1f} false alarms an hour"
                    )
                for kind, clips in (("words said alone", alone), ("noises", noises)):
                    some = sum(bool(fired(model, [clip], setting)) for clip in clips)
                    print(f"  at {setting:g}: {some} of {len(clips)} {kind} give a sound")
            as_words = sum(
                any(each.label in words for each in spot(model, in_quiet(clip)))
                for clips in tests.values()
                for clip in clips
            )
            print(f"  {as_words} of {sum(map(len, tests.values()))} sounds give a word")
            if task == "other people":
                for recipe in (Recipe.of(), Recipe.of(features="mfcc")):
                    unasked = train(*columns(taught), recipe, jobs=1)
                    print(f"  alone, features {recipe.features}: {right(unasked, tests)}")
            if task == "synthetic, same source":
                timing(model, {name: clips[:5] for name, clips in tests.items()})


FRONTEND = EventFrontEnd.of(PretrainedFrontEnd.load())
