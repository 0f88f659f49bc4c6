"""How alike two models are: the symmetric distance of Juang and Rabiner.

Sequences drawn from one model are scored by both. What the other model loses, in nats a frame,
is averaged over the two directions.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from recognizer.core.bank import Emissions
from recognizer.core.sequences import Sequences
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import log_likelihoods
from recognizer.hmm.sampling import sample_path

_DRAWS = 8
# Among more classes than this, only the pairs whose sketches are closest are measured.
_MOST_CLASSES_IN_FULL = 40
_SHORTLISTED_FOR_EACH = 4
_SKETCH_POINTS = 16
_SKETCH_PROBES = 16
_BLOCK = 512


def similar_pairs(
    hmms: HmmSet, classes: Sequence[int] | np.ndarray, most: int, seed: int = 0
) -> list[tuple[int, int, float]]:
    """Up to `most` pairs of `classes` with their distance, closest first. Silence is left out."""
    rng = np.random.default_rng(seed)
    # A network scores the context of a frame, which no model here can draw.
    emissions = hmms.emissions.generative
    words = {int(target): hmms.graphs.words[target] for target in classes}
    if len(words) <= _MOST_CLASSES_IN_FULL:
        pairs = list(combinations(words, 2))
    else:
        sketches = _sketches(list(words.values()), emissions, rng)
        closest = _closest_rows(sketches, _SHORTLISTED_FOR_EACH * most)
        pairs = [(int(classes[first]), int(classes[second])) for first, second in closest]

    rivals = defaultdict(list)
    for first, second in pairs:
        rivals[first].append(second)
        rivals[second].append(first)
    losses: dict[tuple[int, int], float] = {}
    for source, others in rivals.items():
        word = words[source]
        paths = (sample_path(word, hmms.transitions, rng) for _ in range(_DRAWS))
        draws = (emissions.sample(word.densities[path], rng) for path in paths)
        drawn = Sequences.pack(draws, single=True)
        fits = {}
        for target in (source, *others):
            scores = emissions.score(drawn, words[target].used_densities)
            fits[target] = log_likelihoods(words[target], hmms.transitions, scores).sum()
        losses |= {(source, o): (fits[source] - fits[o]) / len(drawn.frames) for o in others}
    measured = [(a, b, float(losses[a, b] + losses[b, a]) / 2) for a, b in pairs]
    return sorted(measured, key=lambda pair: pair[2])[:most]


def _sketches(words: Sequence[Graph], emissions: Emissions, rng: np.random.Generator) -> np.ndarray:
    """(words, n), all of one norm: how states along each word's first path rank a few frames."""
    lengths = [word.sources[word.targets == OUTSIDE].min() + 1 for word in words]
    shares = (np.arange(_SKETCH_POINTS) + 0.5) / _SKETCH_POINTS
    points = [w.densities[(shares * n).astype(int)] for w, n in zip(words, lengths, strict=True)]
    densities, rows = np.unique(np.concatenate(points), return_inverse=True)
    drawn = emissions.sample(rng.choice(densities, _SKETCH_PROBES), rng)
    probes = Sequences.pack([drawn], single=True)
    profiles = emissions.score(probes, densities).values
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-9
    return profiles[rows].reshape(len(words), -1)


def _closest_rows(rows: np.ndarray, most: int) -> np.ndarray:
    """(pairs, 2): of the pairs of a row and its nearest other row, the `most` closest."""
    nearest, likeness = np.empty(len(rows), int), np.empty(len(rows))
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        products = rows[block] @ rows.T
        np.fill_diagonal(products[:, block], -np.inf)
        nearest[block], likeness[block] = products.argmax(axis=1), products.max(axis=1)
    pairs = np.sort(np.column_stack([np.arange(len(rows)), nearest]), axis=1)
    pairs, firsts = np.unique(pairs, axis=0, return_index=True)
    return pairs[np.argsort(-likeness[firsts], kind="stable")[:most]]
