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
    for score, segments in found:
        assert expected[tuple(segment.label for segment in segments)] == pytest.approx(score)
        assert {segment[1:] for segment in segments} <= set(runs)
