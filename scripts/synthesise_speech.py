"""Have espeak-ng read from Common Voice's sentences, as more speech for distil.py.

People teach and test with synthetic voices too, and a network that never heard one does badly.
"""

import argparse
import csv
import random
import subprocess
from pathlib import Path

VARIANTS = ("", "", "", "+m1", "+m2", "+m3", "+m4", "+m7", "+f1", "+f2", "+f3", "+f4", "+klatt")
LANGUAGES = (*["en"] * 10, "de", "es", "fr", "it", "nl", "pl", "pt", "ru", "tr", "id", "fi", "ar")


def sentences(common_voice: Path, language: str) -> list[str]:
    with (common_voice / language / "validated.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row["sentence"] for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("common_voice", type=Path, help="with a folder for each language")
    parser.add_argument("output", type=Path)
    parser.add_argument("--count", type=int, default=900)
    arguments, rng = parser.parse_args(), random.Random(0)
    arguments.output.mkdir(parents=True, exist_ok=True)
    texts = {language: sentences(arguments.common_voice, language) for language in set(LANGUAGES)}
    for number in range(arguments.count):
        language = rng.choice(LANGUAGES)
        words = rng.choice(texts[language]).split()
        first, count = rng.randrange(len(words)), rng.choice((1, 1, 2, 3, 12))
        accent = rng.choice(("", "-us")) if language == "en" else ""
        command = ["espeak-ng", "--stdin", "-v", language + accent + rng.choice(VARIANTS)]
        command += ["-s", str(rng.randint(125, 185)), "-p", str(rng.randint(30, 70))]
        command += ["-w", str(arguments.output / f"{number:04}.wav")]
        subprocess.run(command, input=" ".join(words[first:][:count]).encode(), check=True)


if __name__ == "__main__":
    main()
