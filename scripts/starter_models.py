"""Rebuild the starter models inside the package. RECOGNIZER_SHARED must hold the corpora.

Only training splits are used, so the figures measured on the test splits hold for these files.
"""

import argparse
from dataclasses import replace

from measuring import corpora

from recognizer import Model, Recipe, load_corpus
from recognizer.api.training import train_on
from recognizer.hangul.synthesis import synthetic_syllables
from recognizer.starters import STARTER_FOLDER, STARTERS

MOST_BYTES = 6_000_000
CC_BY = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"


def commands() -> Model:
    pattern = "{label}/{speaker}_nohash_{take}.flac"
    model = train_on(load_corpus(corpora() / "speech-commands/train", pattern=pattern))
    source = "part of the Speech Commands data set, by Pete Warden, Google"
    return replace(model, credit=f"Trained on {source}; {CC_BY}")


def pen_digits() -> Model:
    model = train_on(load_corpus(corpora() / "pendigits/pendigits-orig.tra"))
    source = "Pen-Based Recognition of Handwritten Digits, by E. Alpaydin and F. Alimoglu (UCI)"
    return replace(model, credit=f"Trained on {source}; {CC_BY}")


def hangul() -> Model:
    model = train_on(synthetic_syllables(3000, seed=0), Recipe.of(units="hangul", copies=0))
    return replace(
        model, credit="Trained on synthetic ink from this package's stroke descriptions; MIT"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STARTERS, default=STARTERS)
    builders = {"commands": commands, "pen-digits": pen_digits, "hangul": hangul}
    STARTER_FOLDER.mkdir(exist_ok=True)
    for name in parser.parse_args().only:
        path = STARTER_FOLDER / f"{name}.hmm"
        builders[name]().save(path)
        print(f"{name}: {path.stat().st_size:,} bytes")
        if path.stat().st_size > MOST_BYTES:
            raise SystemExit(f"{path} is over {MOST_BYTES:,} bytes")


if __name__ == "__main__":
    main()
