"""The default recipe, trained and tested on people's recordings."""

from recognizer import load_corpus, train
from recognizer.evaluation import evaluate


def test_three_takes_teach_one_speakers_digits(shared):
    taught, tried = (load_corpus(shared / f"corpora/fsdd/{part}.csv") for part in ("train", "test"))
    own = [index for index, speaker in enumerate(taught.speakers) if speaker == "george"]
    by_digit = [[i for i in own if taught.labels[i] == str(digit)] for digit in range(10)]
    takes = taught.subset([index for indices in by_digit for index in indices[:3]])
    model = train(takes.samples, takes.labels, jobs=1)
    others = tried.subset([i for i, speaker in enumerate(tried.speakers) if speaker == "george"])
    assert evaluate(model, others, jobs=1).accuracy >= 0.9
