"""Train on AN4's transcripts, and count word errors with a loop over its vocabulary.

    python scripts/accuracy.py an4 /path/to/an4 [--test] [--lexicon] [--peer WIP] [OPTION=VALUE ...]

Without --test, every seventh speaker of the training half is held out and tested on. The options
are a recipe's. --peer runs pocketsphinx instead, which must be installed, on the same loop. WIP
is its word insertion penalty, of which 1e-4 did best on the held-out speakers.
"""

import argparse
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from recognizer import Audio, Clip, Corpus, Model, Recipe, load_sample, transcribe
from recognizer.api.training import train_on
from recognizer.evaluation.word_errors import WordErrors, word_errors

HELD_OUT_EVERY = 7


def half(folder: Path, name: str) -> Corpus:
    files = (folder / f"etc/an4_{name}.fileids").read_text().split()
    lines = (folder / f"etc/an4_{name}.transcription").read_text().splitlines()
    return Corpus(
        tuple(Clip(folder / f"wav/{file}.wav") for file in files),
        tuple(re.sub(r"</?s>|\(.*\)", "", line).strip() for line in lines),
        tuple(Path(file).parent.name for file in files),
        tuple(files),
    )


def split(folder: Path, official: bool) -> tuple[Corpus, Corpus]:
    training = half(folder, "train")
    if official:
        return training, half(folder, "test")
    speakers = np.array(training.speakers)
    held = np.isin(speakers, np.unique(speakers)[::HELD_OUT_EVERY])
    return training.subset(np.flatnonzero(~held)), training.subset(np.flatnonzero(held))


def heard(model: Model, test: Corpus, threshold: float | None) -> Iterator[list[str]]:
    for clip in test.samples:
        yield [word.label for word in transcribe(model, clip, threshold=threshold).words]


def heard_by_peer(
    folder: Path, words: Sequence[str], test: Corpus, wip: float
) -> Iterator[list[str]]:
    """With its own US English model, and AN4's pronunciations."""
    from pocketsphinx import Decoder

    # Its second pass, over the lattice of so free a loop, takes many times longer than the speech.
    decoder = Decoder(
        lm=None, dict=str(folder / "etc/an4.dic"), wip=wip, bestpath=False, loglevel="FATAL"
    )
    loop = f"#JSGF V1.0; grammar loop; public <words> = ({' | '.join(words)})+;"
    decoder.add_jsgf_string("loop", loop)
    decoder.activate_search("loop")
    for audio in map(load_sample, test.samples):
        assert isinstance(audio, Audio)
        decoder.start_utt()
        decoder.process_raw((audio.samples * 32767).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        yield hypothesis.hypstr.split() if (hypothesis := decoder.hyp()) else []


def report(name: str, test: Corpus, answers: Iterator[list[str]]) -> None:
    started = time.process_time()
    each = map(word_errors, map(str.split, test.labels), answers)
    errors = WordErrors(*map(sum, zip(*each, strict=True)))
    seconds = time.process_time() - started
    print(f"{name}: {errors.rate:.1%} ({errors}), {seconds:.0f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="the one that holds etc/ and wav/")
    parser.add_argument("options", nargs="*", metavar="OPTION=VALUE")
    parser.add_argument("--test", action="store_true", help="use the official split")
    parser.add_argument("--lexicon", action="store_true", help="spell the words in phones")
    parser.add_argument("--peer", type=float, metavar="WIP", help="run pocketsphinx instead")
    parser.add_argument("--model", type=Path, help="a model to load, or to save once trained")
    arguments = parser.parse_intermixed_args()
    training, test = split(arguments.folder, arguments.test)
    if arguments.peer:
        words = sorted(set(" ".join(training.labels).split()))
        report("pocketsphinx", test, heard_by_peer(arguments.folder, words, test, arguments.peer))
        return

    if arguments.model and arguments.model.exists():
        model = Model.load(arguments.model)
    else:
        units = arguments.folder / "etc/an4.dic" if arguments.lexicon else None
        recipe = Recipe.of(units=units, **dict(each.split("=") for each in arguments.options))
        started = time.process_time()
        model = train_on(training, recipe, connected=True, jobs=1)
        print(f"Learned {len(model.labels)} words in {time.process_time() - started:.0f} s of CPU")
        if arguments.model:
            model.save(arguments.model)
    report("Word errors", test, heard(model, test, None))
    report("With no rejection", test, heard(model, test, 0.0))
