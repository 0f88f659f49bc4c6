"""Token passing, with the N best strings of words in each state.

A slot holds a row of tokens, best first, no two for the same string. Slots come in cells, and only
active cells cost time. A node's cell has a slot for paths that rest there, and one for those that
its links bring. A word's cell has a slot for each state of its HMM, and one for `OUTSIDE`.
"""

from typing import NamedTuple

import numpy as np

from recognizer_features.base.compiled import kernel

TOKEN = np.dtype(
    [
        ("score", "f8"),
        ("key", "i8"),  # a hash of the finished words' labels
        ("record", "i8"),  # of the last finished word
        ("start", "i8"),  # the frame at which it entered the word that it is in
    ]
)
# A finished word. `length` counts the words so far, and `key` hashes their labels and times.
RECORD = np.dtype([(name, "i8") for name in ("before", "label", "start", "stop", "length", "key")])
_MULTIPLIER = 0x5851F42D4C957F2D
_NARROWEST = 1.0  # paths may tie, so narrowing the beam has to stop somewhere
_ONE = np.uint64(1)  # unsigned indices spare numba's test for negative ones
_Slot = int | np.int64


class Network(NamedTuple):
    """A grammar, and one HMM for each label. All the words of a label share its arcs."""

    words: np.ndarray  # as in a `Grammar`, like the next two
    links: np.ndarray
    finals: np.ndarray
    first_word: np.ndarray  # (nodes + 1,) divides `words` by source
    first_link: np.ndarray  # (nodes + 1,) divides `links` by source
    first_slot: np.ndarray  # (cells + 1,) the nodes' cells, then the words'
    first_state: np.ndarray  # (labels + 1,) divides `densities`, and `first_arc` likewise
    first_arc: np.ndarray  # the HMMs' `Layout`s end to end, like the next
    sources: np.ndarray
    weights: np.ndarray  # (arcs,)
    densities: np.ndarray


class Beam(NamedTuple):
    """Even frames read the first half of `tokens` and write the second; odd ones do the reverse."""

    tokens: np.ndarray  # (2 * slots, n)
    active: np.ndarray  # (cells,)
    cells: np.ndarray  # (cells,) room to list the active ones; kernels pass on their `count`
    peaks: np.ndarray  # (cells,) the best score in each active one


@kernel
def _merge(tokens: np.ndarray, slot: _Slot, other: _Slot, gain: float) -> None:
    """Offer the tokens of `other`, each better by `gain`, to `slot`."""
    last = tokens.shape[1] - 1
    for rank in range(last + 1):
        token = tokens[other, rank]
        score = token["score"] + gain
        if not score > tokens[slot, last]["score"]:
            return
        place = 0
        while place < last and tokens[slot, place]["key"] != token["key"]:
            place += 1
        if score > tokens[slot, place]["score"]:
            while place and score > tokens[slot, place - 1]["score"]:
                tokens[slot, place] = tokens[slot, place - 1]
                place -= 1
            tokens[slot, place] = token
            tokens[slot, place]["score"] = score


@kernel
def _clear(tokens: np.ndarray, first: _Slot, stop: _Slot) -> None:
    for slot in range(first, stop):
        for rank in range(tokens.shape[1]):
            tokens[slot, rank]["score"] = -np.inf


@kernel
def _activate(first_slot: np.ndarray, beam: Beam, cell: int, count: int) -> int:
    for half in (0, first_slot[-1]):
        _clear(beam.tokens, half + first_slot[cell], half + first_slot[cell + 1])
    beam.active[cell], beam.cells[count] = True, cell
    return count + 1


@kernel
def _leave_nodes(
    network: Network, beam: Beam, count: int, frame: int, filler: float, cutoff: float
) -> int:
    """Each path at a node rests there for the frame, and also follows links into words."""
    first_slot, tokens, nodes = network.first_slot, beam.tokens, len(network.finals)
    old, new = frame % 2 * first_slot[-1], (1 - frame % 2) * first_slot[-1]
    for node in beam.cells[:count]:
        if node < nodes:
            _clear(tokens, new + 2 * node, new + 2 * node + 2)
            _merge(tokens, new + 2 * node, old + 2 * node, filler)
            for link in network.links[network.first_link[node] : network.first_link[node + 1]]:
                if not beam.active[link["target"]]:
                    count = _activate(first_slot, beam, link["target"], count)
                _merge(tokens, old + 2 * link["target"] + 1, old + 2 * node, link["weight"])
    for node in beam.cells[:count]:
        if node < nodes:
            for word in range(network.first_word[node], network.first_word[node + 1]):
                weight, linked = network.words[word]["weight"], old + 2 * node + 1
                if tokens[linked, 0]["score"] + weight > cutoff:
                    if not beam.active[nodes + word]:
                        count = _activate(first_slot, beam, nodes + word, count)
                    outside = old + first_slot[nodes + word + 1] - 1
                    _merge(tokens, outside, linked, weight)
                    for rank in range(tokens.shape[1]):
                        tokens[outside, rank]["start"] = frame
    return count


@kernel
def _move_in_words(
    network: Network, beam: Beam, count: int, frame: int, scores: np.ndarray, cutoff: float
) -> None:
    """One step of the Viterbi recursion. What leaves a word after it waits in its last slot."""
    first_slot, first_arc, sources = network.first_slot, network.first_arc, network.sources
    weights, tokens, nodes = network.weights, beam.tokens, len(network.finals)
    old, new = frame % 2 * first_slot[-1], (1 - frame % 2) * first_slot[-1]
    for cell in beam.cells[:count]:
        if cell < nodes:
            continue
        first_state = np.uint64(network.first_state[network.words[cell - nodes]["label"]])
        states = np.uint64(first_slot[cell + 1] - first_slot[cell] - 1)
        before, after = np.uint64(old + first_slot[cell]), np.uint64(new + first_slot[cell])
        peak = -np.inf
        for state in range(states + _ONE):
            leaving, slot, shared = state == states, after + state, first_state + state
            base = after if leaving else before
            arcs = range(first_arc[shared], first_arc[shared + _ONE])
            best, origin = -np.inf, base
            for arc in arcs:
                offer = tokens[base + sources[arc], 0]["score"] + weights[arc]
                if offer > best:
                    best, origin = offer, base + sources[arc]
            if best <= cutoff and not leaving:
                best = -np.inf
            emitted = 0.0 if leaving else scores[network.densities[shared]]
            if tokens.shape[1] == 1:
                tokens[slot, 0] = tokens[origin, 0]
            else:
                _clear(tokens, np.int64(slot), np.int64(slot) + 1)
                if best > -np.inf:
                    for arc in arcs:
                        _merge(tokens, np.int64(slot), np.int64(base + sources[arc]), weights[arc])
                    for rank in range(1, tokens.shape[1]):
                        tokens[slot, rank]["score"] += emitted
            tokens[slot, 0]["score"] = best + emitted
            peak = max(peak, best + emitted)
        beam.peaks[cell] = peak


@kernel
def _leave_words(
    network: Network, beam: Beam, count: int, frame: int, records: np.ndarray, used: int
) -> tuple[int, int]:
    """Bring the paths that finish a word to its target node, each with a new record."""
    first_slot, tokens, nodes = network.first_slot, beam.tokens, len(network.finals)
    new = (1 - frame % 2) * first_slot[-1]
    for cell in beam.cells[:count]:
        outside = new + first_slot[cell + 1] - 1
        if cell < nodes or tokens[outside, 0]["score"] == -np.inf:
            continue
        label, node = network.words[cell - nodes]["label"], network.words[cell - nodes]["target"]
        if not beam.active[node]:
            count = _activate(first_slot, beam, node, count)
        for rank in range(tokens.shape[1]):
            token = tokens[outside, rank]
            if token["score"] > tokens[new + 2 * node, -1]["score"]:
                record, before = records[used], records[token["record"]]
                record["before"], record["length"] = token["record"], before["length"] + 1
                record["label"], record["start"], record["stop"] = label, token["start"], frame + 1
                record["key"] = _hash(_hash(_hash(before["key"], label), token["start"]), frame)
                token["key"], token["record"] = _hash(token["key"], label), used
                used += 1
        _merge(tokens, new + 2 * node, outside, 0.0)
        _clear(tokens, outside, outside + 1)
    return count, used


@kernel
def _hash(key: int, value: int) -> int:
    return (key + value + 1) * _MULTIPLIER


@kernel
def _prune(
    network: Network, beam: Beam, count: int, frame: int, width: float, most_active: int
) -> tuple[int, float]:
    """Drop the cells that are `width` below the best, or less if too many are left."""
    peaks, new = beam.peaks, (1 - frame % 2) * network.first_slot[-1]
    # The best whole sentence is spared, since the input may end at any moment.
    best, spared, whole = -np.inf, -1, -np.inf
    for cell in beam.cells[:count]:
        if cell < len(network.finals):
            peaks[cell] = beam.tokens[new + 2 * cell, 0]["score"]
            if peaks[cell] + network.finals[cell] > whole:
                spared, whole = cell, peaks[cell] + network.finals[cell]
        best = max(best, peaks[cell])
    while True:
        kept = 0
        for cell in beam.cells[:count]:
            beam.active[cell] = peaks[cell] > best - width or cell == spared
            beam.cells[kept] = cell
            kept += beam.active[cell]
        if kept <= most_active or not _NARROWEST < width < np.inf:
            return kept, best - width
        count, width = kept, 0.8 * width


@kernel
def advance(
    network: Network,
    beam: Beam,
    scores: np.ndarray,
    filler: np.ndarray,
    first_frame: int,
    width: float,
    most_active: int,
    cutoff: float,
    records: np.ndarray,
    used: int,
) -> tuple[int, float, int]:
    """Pass the tokens through `scores` (frames, densities) and `filler` (frames,).

    New `records` are written from `used` on. Gives the frames done, which are fewer if those may
    run out, and the new values of `cutoff`, the score below which a path is dropped, and of `used`.
    """
    count = 0
    for cell in range(len(beam.active)):
        beam.cells[count] = cell
        count += beam.active[cell]
    for index in range(len(scores)):
        if len(records) < used + len(network.words) * beam.tokens.shape[1]:
            return index, cutoff, used
        frame = first_frame + index
        count = _leave_nodes(network, beam, count, frame, filler[index], cutoff)
        _move_in_words(network, beam, count, frame, scores[index], cutoff)
        count, used = _leave_words(network, beam, count, frame, records, used)
        count, cutoff = _prune(network, beam, count, frame, width, most_active)
    return len(scores), cutoff, used
