"""Rebuild the starter models inside the package. RECOGNIZER_SHARED must hold the corpora.

Only training splits are used, so the figures measured on the test splits hold for these files.
`latin` also needs python/strokes_background_small1.zip from github.com/brendenlake/omniglot.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import digits

import numpy as np
from measuring import corpora
from styles.latin import SYMBOLS, Take, described, omniglot

from recognizer import Ink, Model, Recipe, load_corpus, train
from recognizer.api.training import train_on
from recognizer.hangul.synthesis import synthetic_syllables
from recognizer.modalities.ink.metrics import measure
from recognizer.model.extraction import Source
from recognizer.starters import STARTER_FOLDER, STARTERS
from recognizer_features.ink.poses import Pose
from recognizer_features.ink.trace import Trace
from recognizer_features.ink.variation import hooked

MOST_BYTES = 6_000_000
CC_BY = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"
PENDIGITS = (
    f"Pen-Based Recognition of Handwritten Digits, by E. Alpaydin and F. Alimoglu (UCI); {CC_BY}"
)
DESCRIBED = "synthetic ink from this package's stroke descriptions; MIT"
SIGN_ODDS = 0.2  # of a sign against a letter or a digit
MINUS_SPREADS = (0.45, 0.25)  # of its size and level: it may be a short dash or a long rule


def commands() -> Model:
    pattern = "{label}/{speaker}_nohash_{take}.flac"
    model = train_on(load_corpus(corpora() / "speech-commands/train", pattern=pattern))
    source = "part of the Speech Commands data set, by Pete Warden, Google"
    return replace(model, credit=f"Trained on {source}; {CC_BY}")


def pen_digits() -> Model:
    rng = np.random.default_rng(0)
    real, made = _pendigits(), [*described(f"{digits}.-", 300, rng)]
    takes = real + made + _hooked(real[::6] + made[::2], rng) + _backwards(real[1::8], rng)
    rejects = [take.ink for take in described("+", 40, rng)]
    model = _on_the_line(takes, made, Recipe.of(styles=16), rejects)
    return replace(model, credit=f"Trained on {PENDIGITS}, and on {DESCRIBED}")


def latin(archive: Path) -> Model:
    rng = np.random.default_rng(0)
    real, made = _pendigits()[::12] + omniglot(archive), [*described(SYMBOLS, 120, rng)]
    takes = real + made + _hooked(real[::4] + made[::8], rng)
    # By itself, an o may as well be an O or a 0, so a third is already a good confidence.
    model = _on_the_line(takes, made, Recipe.of(styles=8, duration="none", threshold=0.2))
    letters = "the Latin alphabet of Omniglot, by B. Lake, R. Salakhutdinov and J. Tenenbaum; MIT"
    return replace(model, credit=f"Trained on {PENDIGITS}, on {letters}, and on {DESCRIBED}")


def _pendigits() -> list[Take]:
    corpus = load_corpus(corpora() / "pendigits/pendigits-orig.tra")
    return [*map(Take._make, zip(corpus.samples, corpus.labels, corpus.speakers, strict=True))]


def _hooked(takes: Sequence[Take], rng: np.random.Generator) -> list[Take]:
    return [t._replace(ink=Ink(tuple(hooked(Trace.of(t.ink), rng).strokes))) for t in takes]


def _backwards(takes: Sequence[Take], rng: np.random.Generator) -> list[Take]:
    """With the first stroke drawn from its other end, and perhaps the others."""
    flipped = (0,), (0, 1, 2)
    poses = (Pose.as_drawn(take.ink)._replace(flipped=flipped[rng.integers(2)]) for take in takes)
    return [take._replace(ink=pose.of(take.ink)) for take, pose in zip(takes, poses, strict=True)]


def _on_the_line(
    takes: Sequence[Take], made: Sequence[Take], recipe: Recipe, rejects: Sequence[Ink] = ()
) -> Model:
    """A model of `takes`, with the sizes and levels of the `made` ones, which share a line."""
    inks, labels, writers = zip(*takes, strict=True)
    model = train(inks, labels, recipe, speakers=writers, rejects=rejects)
    targets = np.array([model.labels.index(take.label) for take in made])
    sources = [Source(take.ink, take.label, 0) for take in made]
    metrics = measure(sources, targets, [None] * len(made), model.labels, None)
    metrics.spreads[model.labels.index("-")] = MINUS_SPREADS
    # How many takes a symbol has here says nothing of how often it is written.
    odds = np.array([1.0 if label.isalnum() else SIGN_ODDS for label in model.labels])
    classifier = replace(model.classifier, log_priors=np.log(odds / odds.sum()))
    return replace(model, classifier=classifier, metrics=metrics)


def hangul() -> Model:
    model = train_on(synthetic_syllables(3000, seed=0), Recipe.of(units="hangul", copies=0))
    return replace(model, credit=f"Trained on {DESCRIBED}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STARTERS, default=STARTERS)
    parser.add_argument("--omniglot", type=Path, help="the zip file that latin needs")
    options = parser.parse_args()
    if "latin" in options.only and not options.omniglot:
        parser.error("latin needs --omniglot")
    builders = {
        "commands": commands,
        "pen-digits": pen_digits,
        "latin": lambda: latin(options.omniglot),
        "hangul": hangul,
    }
    for name in options.only:
        path = STARTER_FOLDER / f"{name}.hmm"
        builders[name]().save(path)
        print(f"{name}: {path.stat().st_size:,} bytes")
        if path.stat().st_size > MOST_BYTES:
            raise SystemExit(f"{path} is over {MOST_BYTES:,} bytes")


if __name__ == "__main__":
    main()
