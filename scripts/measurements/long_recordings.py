"""Measure teaching from labelled long recordings, and finding the words in other people's.

    python scripts/accuracy.py long-recordings arabic [--validation] [--gap SECONDS]
    python scripts/accuracy.py long-recordings review [--validation] [--rounds N]
    python scripts/accuracy.py long-recordings an4 PATH [--validation] [--teachers N]

arabic: The recordings are spliced here, one a speaker, from the corpus's single words and its own
noise. Three people teach five words, with their other 35 to reject, and strangers are searched.
Each round takes another five words. With --validation, all are speakers of val.csv.

review: In those recordings, the most doubtful third of the hits get their true verdicts, and the
search is made again as by `spot --checked`. What is counted then is what the two tiers would hold.

an4: Fluent speech. pocketsphinx (pip install pocketsphinx) aligns the training half, which gives
the label files. Its ten commonest words, letters aside, are taught with the rest to reject. The
test half is searched, or with --validation other speakers of the training half. Hits are counted
against each utterance's transcript, which has no times.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import measuring
import numpy as np

from recognizer import Audio, Clip, Corpus, Model, load_corpus, load_sample, spot_files
from recognizer.api.training import adapt, train_on
from recognizer.corpus import Interval, load_recordings
from recognizer.corpus.annotations import write_annotations
from recognizer.corpus.annotations.review import doubts_first, uncovered
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.evaluation import evaluate_spotting
from recognizer.evaluation.spotting import WordFigures
from recognizer.results import Detection

RATE = 16_000
FRAME = 160
TEACHERS = ("00000001", "00000005", "00000006")
TAKES, WORDS_A_ROUND = 2, 5
SNR_DB = 15
WORD_DB = 25  # a label covers the frames that come this close to the take's loudest
SETTINGS = (0.5, 5.0, 50.0)


def samples_of(sample: object) -> np.ndarray:
    audio = load_sample(sample)
    assert isinstance(audio, Audio)
    assert audio.rate == RATE
    return audio.samples


def save(path: Path, samples: np.ndarray, labels: Sequence[Interval]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav_bytes(Audio(samples, RATE)))
    write_annotations(path.with_suffix(".txt"), path, {"words": labels})


def trimmed(take: np.ndarray) -> np.ndarray:
    powers = take[: len(take) // FRAME * FRAME].reshape(-1, FRAME).var(axis=1)
    loud = np.flatnonzero(powers > powers.max() * 10 ** (-WORD_DB / 10))
    return take[max(loud[0] - 2, 0) * FRAME : (loud[-1] + 3) * FRAME]


def splice(corpus: Corpus, speaker: str, noise: np.ndarray, gap: float, folder: Path) -> None:
    """One recording of a speaker's first takes of every word, in a random order."""
    rng, taken = np.random.default_rng(int(speaker)), Counter[str]()
    takes = []
    for sample, label, who in zip(corpus.samples, corpus.labels, corpus.speakers, strict=True):
        if who == speaker and taken[label] < TAKES:
            taken[label] += 1
            takes.append((label, trimmed(samples_of(sample))))
    parts, labels, at = [np.zeros(RATE)], [], RATE
    for label, take in (takes[index] for index in rng.permutation(len(takes))):
        labels.append(Interval(label, at / RATE, (at + len(take)) / RATE))
        parts.append(np.pad(take, (0, round(rng.uniform(0.5, 1.5) * gap * RATE))))
        at += len(parts[-1])
    speech = np.concatenate(parts)
    level = np.concatenate([take for _, take in takes]).std() * 10 ** (-SNR_DB / 20)
    mixed = speech + np.resize(noise, len(speech)) * level / noise.std()
    save(folder / f"{speaker}.wav", mixed / np.abs(mixed).max(), labels)


def spliced_rounds(options: argparse.Namespace, folder: Path) -> Iterator[Model]:
    """A model for each round, of words that are in the recordings of `folder`/search."""
    root = measuring.corpora() / "arabic-commands"
    splits = ["val"] if options.validation else ["train", "test"]
    corpora = [load_corpus(root / f"{split}.csv") for split in splits]
    people = sorted(map(str, set(corpora[-1].speakers)))
    teachers, strangers = (people[:3], people[3:]) if options.validation else (TEACHERS, people)
    noises = [samples_of(path) for path in sorted(root.glob("background_noise/*"))]
    groups = ("teach", corpora[0], teachers), ("search", corpora[-1], strangers)
    for name, corpus, speakers in groups:
        for number, speaker in enumerate(speakers):
            splice(corpus, speaker, noises[number % len(noises)], options.gap, folder / name)

    labels = sorted(set(corpora[0].labels))
    rounds = len(labels) // WORDS_A_ROUND
    for first in range(rounds)[: options.rounds]:
        yield taught(folder / "teach", labels[first::rounds], options)


def arabic(options: argparse.Namespace, folder: Path) -> None:
    results = []
    for model in spliced_rounds(options, folder):
        evaluation = evaluate_spotting(model, load_recordings(folder / "search"))
        results.append(evaluation.total)
        wrong = Counter(f"{a.said} for {a.word.label}" for a in evaluation.labelled.false_alarms)
        missed = Counter(each.interval.label for each in evaluation.occurrences if not each.hit)
        show(", ".join(model.labels), evaluation.total, f"missed {dict(missed)}; {dict(wrong)}")
    show("All (spliced)", WordFigures(*map(sum, zip(*results, strict=True))))


def review(options: argparse.Namespace, folder: Path) -> None:
    totals = {setting: Counter[str]() for setting in SETTINGS[: options.settings]}
    for model in spliced_rounds(options, folder):
        truth = {each.path: each.intervals for each in load_recordings(folder / "search")}
        for setting, total in totals.items():
            total.update(reviewed(model, truth, setting))
    for setting, total in totals.items():
        print(f"--false-alarms {setting:g}:", "; ".join(f"{k} {n}" for k, n in total.items()))


def reviewed(
    model: Model, truth: Mapping[Path, Sequence[Interval]], setting: float
) -> dict[str, int]:
    def search(model: Model) -> list[tuple[Path, Detection]]:
        return [(x.path, word) for x in spot_files(model, truth, setting) for word in x.words]

    def is_right(path: Path, word: Detection) -> bool:
        middle = (word.start + word.end) / 2
        return any(x.label == word.label and x.start < middle < x.end for x in truth[path])

    def is_among(hits: Sequence[tuple[Path, Detection]], path: Path, word: Detection) -> bool:
        return not uncovered([word], [other for place, other in hits if place == path])

    before = sorted(search(model), key=lambda hit: doubts_first(hit[1]))
    heard = before[: -(-len(before) // 3)]
    yes, no = ([hit for hit in heard if is_right(*hit) == right] for right in (True, False))
    takes, rejects = ([Clip(path, x.start, x.end) for path, x in hits] for hits in (yes, no))
    after = search(adapt(model, takes, [word.label for _, word in yes], rejects=rejects))
    left = [is_right(*hit) for hit in after if not is_among(heard, *hit)]
    return {
        "to find": sum(x.label in model.labels for said in truth.values() for x in said),
        "right at first": (right := sum(is_right(*hit) for hit in before)),
        "wrong at first": len(before) - right,
        "refused": len(no),
        "right after": len(yes) + sum(left),
        "wrong after": left.count(False),
        "refused, and found again": sum(is_among(no, *x) for x in after if not is_right(*x)),
    }


def utterances(root: Path, half: str) -> dict[Path, list[str]]:
    names = (root / f"etc/an4_{half}.fileids").read_text().split()
    lines = (root / f"etc/an4_{half}.transcription").read_text().splitlines()
    texts = (re.sub(r"<.*?>|\(.*?\)", "", line).lower().split() for line in lines)
    return {root / f"wav/{name}.wav": text for name, text in zip(names, texts, strict=True)}


def label_by_alignment(root: Path, spoken: dict[Path, list[str]], folder: Path) -> None:
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    for word, *phones in map(str.split, (root / "etc/an4.dic").read_text().splitlines()):
        if "(" not in word and decoder.lookup_word(word.lower()) is None:
            decoder.add_word(word.lower(), " ".join(phones))
    for path, text in spoken.items():
        if (folder / path.name).exists():
            continue
        samples = samples_of(Clip(path))
        decoder.set_align_text(" ".join(text))
        decoder.start_utt()
        decoder.process_raw((samples * 2**15).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        labels = [
            Interval(word, each.start_frame / 100, (each.end_frame + 1) / 100)
            for each in decoder.seg() or ()
            if (word := each.word.split("(")[0]) in text
        ]
        if [each.label for each in labels] == text:
            save(folder / path.name, samples, labels)


def an4(options: argparse.Namespace, folder: Path) -> None:
    training = utterances(options.path, "train")
    counts = Counter(word for text in training.values() for word in text if len(word) > 1)
    words = [word for word, _ in counts.most_common(10)]
    people = sorted({path.parent for path in training})
    # Names start with f or m, so an even spread has both.
    held_out = people[1::7]
    others = [person for person in people if person not in held_out]
    teachers = others[:: max(len(others) // options.teachers, 1)][: options.teachers]
    spoken = {path: text for path, text in training.items() if path.parent in teachers}
    label_by_alignment(options.path, spoken, folder)
    model = taught(folder, words, options)
    print(f"{model.counts.sum()} takes by {len(teachers)} people")

    searched = {path: text for path, text in training.items() if path.parent in held_out}
    searched = searched if options.validation else utterances(options.path, "test")
    for setting in SETTINGS[: options.settings]:
        hits, missed, wrong = Counter[str](), Counter[str](), Counter[str]()
        for scan in spot_files(model, searched, setting):
            said = Counter(word for word in searched[scan.path] if word in words)
            found = Counter(word.label for word in scan.words)
            hits, missed, wrong = (
                hits + (said & found),
                missed + (said - found),
                wrong + (found - said),
            )
        if setting == SETTINGS[0]:
            for word in words:
                show(word, WordFigures(hits[word], missed[word], wrong[word]))
        total = WordFigures(hits.total(), missed.total(), wrong.total())
        show(f"All, --false-alarms {setting:g}", total)


def taught(folder: Path, words: Sequence[str], options: argparse.Namespace) -> Model:
    corpus = load_corpus(folder, only=words)
    return train_on(replace(corpus, rejects=()) if options.no_rejects else corpus)


def show(name: str, figures: WordFigures, note: str = "") -> None:
    found = f"found {figures.recall.share:6.1%} of {figures.recall.total:3}"
    precision = f"precision {figures.precision.share:6.1%} ({figures.false_alarms} false)"
    print(f"{name:40} {found}, {precision}  {note}".rstrip(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    spliced, loop, fluent = map(commands.add_parser, ("arabic", "review", "an4"))
    for command in spliced, loop:
        command.add_argument("--gap", type=float, default=0.6, help="the mean pause between words")
        command.add_argument("--rounds", type=int, default=8, help="how many of the eight to run")
    for command in loop, fluent:
        command.add_argument("--settings", type=int, default=3, help=f"how many of {SETTINGS}")
    fluent.add_argument("path", type=Path, help="the folder that holds etc/ and wav/")
    fluent.add_argument("--teachers", type=int, default=10, help="how many speakers teach")
    for command, measure in (spliced, arabic), (loop, review), (fluent, an4):
        command.add_argument("--validation", action="store_true", help="touch no test speaker")
        command.add_argument("--no-rejects", action="store_true", help="teach nothing to reject")
        command.add_argument(
            "--keep", type=Path, help="a folder to keep the labelled recordings in"
        )
        command.set_defaults(measure=measure)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.measure(options, options.keep or Path(scratch))
