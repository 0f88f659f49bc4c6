"""Train, test and save a recogniser through the Python API.

    python scripts/train_on_corpus.py data/examples/shapes.jsonl -o shapes.hmm

Without --test, a fifth of the corpus is kept for the test: whole people, if it names them.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from recognizer import Corpus, RecognizerError, load_corpus, train
from recognizer.cli.outputs import check_model_output, save_model
from recognizer.evaluation import evaluate
from recognizer.evaluation.cross_validation import assign_folds
from recognizer.evaluation.report import write_report


def split(corpus: Corpus) -> tuple[Corpus, Corpus]:
    people = 0 if None in corpus.speakers else len(set(corpus.speakers))
    if people > 1:
        folds = assign_folds(corpus, by="speaker", folds=min(people, 5))
    else:
        folds = assign_folds(corpus)
    return corpus.subset(np.flatnonzero(folds != 0)), corpus.subset(np.flatnonzero(folds == 0))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", help="a folder, a CSV manifest or a file of ink")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model to write")
    parser.add_argument("--test", help="a second corpus, to test on")
    parser.add_argument("--pattern", help="labels from paths, as in '{label}_{speaker}_{take}.wav'")
    parser.add_argument("--recipe", default="auto", help="auto, classic or a TOML file")
    parser.add_argument("--report", help="a folder for the report")
    arguments = parser.parse_args()
    check_model_output(arguments.output)

    corpus = load_corpus(arguments.corpus, pattern=arguments.pattern)
    if arguments.test:
        test = load_corpus(arguments.test, pattern=arguments.pattern)
    else:
        corpus, test = split(corpus)

    model = train(corpus.samples, corpus.labels, arguments.recipe, speakers=corpus.speakers)
    save_model(model, arguments.output)

    result = evaluate(model, test)
    low, high = result.tally.interval
    print(f"Trained on {len(corpus)} samples and tested on {len(test)}")
    print(f"Accuracy {result.accuracy:.1%}, with a 95% interval from {low:.1%} to {high:.1%}")
    if arguments.report:
        print(f"Report: {write_report(result, arguments.report)}")


if __name__ == "__main__":
    try:
        main()
    except (RecognizerError, OSError) as error:
        sys.exit(f"error: {error}")
