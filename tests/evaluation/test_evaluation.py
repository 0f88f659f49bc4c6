import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from recognizer.evaluation import Evaluation
from tests.evaluation.made_up import answer, outcome

labels = st.sampled_from(["01", "1", "10", "2", "NA", "a", "A", "하"])


@given(st.lists(st.tuples(labels, labels), min_size=1, max_size=40))
@pytest.mark.filterwarnings("ignore:A single label", "ignore:The number of unique classes")
def test_figures_agree_with_scikit_learn(pairs):
    evaluation = Evaluation([outcome(*pair) for pair in pairs])
    truth, said = zip(*pairs, strict=True)
    order = list(evaluation.labels)
    assert sorted(order) == sorted({*truth, *said})
    np.testing.assert_array_equal(evaluation.confusion, confusion_matrix(truth, said, labels=order))
    expected = precision_recall_fscore_support(truth, said, labels=order, zero_division=0)[:2]
    found = [(figures.precision.share, figures.recall.share) for figures in evaluation.classes]
    np.testing.assert_allclose(np.transpose(found), expected)


def test_rejected_unscored_and_unknown_samples_count_as_documented():
    evaluation = Evaluation(
        [
            outcome("10", "10", speaker="ann"),
            outcome("10", "10", rejected=True, speaker="ann"),
            outcome("2", *"abcd2", speaker="bob"),
            outcome("2", *"abcde2", rejected=True, speaker="bob"),
            outcome("2", source="gone.wav", speaker="ann"),
            outcome("new", "2", known=False),
        ],
        rejects={"noise": [answer("2"), *[answer("2", rejected=True)] * 3]},
    )
    figures = json.loads(json.dumps(evaluation.to_json(), allow_nan=False))
    assert figures["samples"] == 6
    assert (figures["accuracy"], figures["top5"], figures["rejected"]) == (2 / 6, 3 / 6, 2 / 6)
    assert figures["labels"] == ["2", "10", "a", "new"]
    assert figures["confusion"] == [[0, 0, 2, 0], [0, 2, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]]
    assert (figures["unscored"], figures["missing_labels"]) == (1, {"new": 1})
    assert figures["speakers"]["ann"] == {"samples": 3, "accuracy": 2 / 3}
    assert figures["rejects"] == {"noise": {"samples": 4, "rejected": 0.75}}
    assert [(name, len(group)) for name, group in evaluation.unwanted] == [
        ("wrong answers", 2),
        ("labels the model lacks", 1),
        ("noise", 4),
    ]
    lacking, unscored = evaluation.caveats
    assert "'new' (1)" in lacking
    assert unscored.endswith("gone.wav: it is empty")
