import numpy as np
import pytest

from recognizer.search.grammar import Grammar
from recognizer.search.lattice import Span, best_paths


def every_path(spans, skips, start=0):
    if start == len(skips):
        yield 0.0, ()
        return
    yield from ((skips[start] + s, said) for s, said in every_path(spans, skips, start + 1))
    for span in (span for span in spans if span.start == start):
        for score, said in every_path(spans, skips, span.stop):
            for label, own in zip(span.labels, span.scores, strict=True):
                yield score + own - np.log(5), (label, *said)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_strings_are_those_of_an_enumeration(seed):
    rng = np.random.default_rng(seed)
    runs = [(a, b) for a in range(5) for b in range(a + 1, 6) if rng.random() < 0.6]
    spans = [Span(*run, rng.choice(5, 2, replace=False), rng.normal(0, 2, 2)) for run in runs]
    skips = rng.normal(-3, 1, 5)
    expected = {said: score for score, said in sorted(every_path(spans, skips))}
    found = best_paths(spans, skips, Grammar.loop("abcde"), 4)
    assert [path.score for path in found] == pytest.approx(sorted(expected.values())[:-5:-1])
    for score, words in found:
        assert expected[tuple(label for _, label in words)] == pytest.approx(score)
        assert all(label in spans[span].labels for span, label in words)


@pytest.mark.parametrize("seed", range(5))
def test_with_a_grammar_they_are_its_best_sentences(seed):
    rng = np.random.default_rng(seed)
    runs = [(a, b) for a in range(4) for b in range(a + 1, 5)]
    spans = [Span(*run, rng.choice(5, 3, replace=False), rng.normal(0, 2, 3)) for run in runs]
    skips = rng.normal(-3, 1, 4)
    grammar = Grammar.parse("#JSGF V1.0; grammar g; public <s> = (a | b) [c] (d | e);", "abcde")
    # Every sentence has the same weight, and two or three words.
    paths = sorted(
        (score + len(said) * np.log(5), said) for score, said in every_path(spans, skips)
    )
    expected = {said: score for score, said in paths if said and grammar.allows(said)}
    found = [
        tuple(label for _, label in words) for _, words in best_paths(spans, skips, grammar, 4)
    ]
    assert [said for said in found if said][:3] == sorted(expected, key=expected.get)[:-4:-1]
