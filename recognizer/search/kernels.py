"""Token passing, with the N best word strings in each state.

A slot is a node of the grammar, where a path pauses between words, or a state of one word arc's
copy of its HMM. It holds a row of tokens, best first, no two for the same string of words.
"""

import numpy as np

from recognizer_features.base.compiled import kernel

PAUSING = -1
TOKEN = np.dtype(
    [
        ("score", "f8"),
        ("key", "i8"),  # a hash of the labels so far
        ("history", "i8"),  # the record of the last finished word
        ("word", "i8"),  # the grammar's arc that the token is in, or `PAUSING`
        ("start", "i8"),  # the frame at which it entered
    ]
)
RECORD = np.dtype([("history", "i8"), ("word", "i8"), ("start", "i8"), ("stop", "i8")])
# An arc of a class's HMM. As in a `Graph`, a source or target below 0 is outside it.
MOVE = np.dtype([("source", "i8"), ("target", "i8"), ("weight", "f8"), ("row", "i8")])
_MULTIPLIER = 0x5851F42D4C957F2D


@kernel
def _merge(rows: np.ndarray, slot: int, others: np.ndarray, other: int, gain: float) -> None:
    """Offer the tokens `others[other]`, each better by `gain`, to `rows[slot]`."""
    last = rows.shape[1] - 1
    for rank in range(last + 1):
        token = others[other, rank]
        score = token["score"] + gain
        if not score > rows[slot, last]["score"]:
            return
        place = 0
        while place < last and rows[slot, place]["key"] != token["key"]:
            place += 1
        if score > rows[slot, place]["score"]:
            while place and score > rows[slot, place - 1]["score"]:
                rows[slot, place] = rows[slot, place - 1]
                place -= 1
            rows[slot, place] = token
            rows[slot, place]["score"] = score


@kernel
def _clear(rows: np.ndarray, first: int, stop: int) -> None:
    for slot in range(first, stop):
        for rank in range(rows.shape[1]):
            rows[slot, rank]["score"] = -np.inf


@kernel
def advance(
    words: np.ndarray,
    links: np.ndarray,
    finals: np.ndarray,
    moves: np.ndarray,
    first_move: np.ndarray,
    first_slot: np.ndarray,
    scores: np.ndarray,
    first_frame: int,
    beam: float,
    tokens: np.ndarray,
    active: np.ndarray,
    scratch: np.ndarray,
    records: np.ndarray,
    used: int,
) -> None:
    """Pass `tokens` (slots, n) through `scores` (frames, rows), whose last row is of a pause.

    `first_move` (labels + 1,) divides `moves`, and `first_slot` (words + 1,) the slots after the
    nodes. `active` (words,) says which arcs hold any token. `scratch` has a row for each node
    and each state of the largest HMM, and one more. New `records` are written from `used` on.
    """
    nodes, entering = len(finals), len(scratch) - 1
    for index in range(len(scores)):
        frame, heard = first_frame + index, scores[index]
        _clear(scratch, 0, nodes)
        for link in links:
            _merge(scratch, link["target"], tokens, link["source"], link["weight"])
        best = -np.inf
        for node in range(nodes):
            for token in tokens[node]:
                token["score"] += heard[-1]
            best = max(best, tokens[node, 0]["score"])

        for arc in range(len(words)):
            word = words[arc]
            if not active[arc] and scratch[word["source"], 0]["score"] == -np.inf:
                continue
            active[arc] = True
            for rank in range(tokens.shape[1]):
                scratch[entering, rank] = scratch[word["source"], rank]
                token = scratch[entering, rank]
                token["score"] += word["weight"]
                token["key"] = (token["key"] + word["label"] + 1) * _MULTIPLIER
                token["word"], token["start"] = arc, frame
            first, states = first_slot[arc], first_slot[arc + 1] - first_slot[arc]
            own = moves[first_move[word["label"]] : first_move[word["label"] + 1]]
            _clear(scratch, nodes, nodes + states)
            for move in own:
                if move["target"] >= 0:
                    gain = move["weight"] + heard[move["row"]]
                    if move["source"] < 0:
                        _merge(scratch, nodes + move["target"], scratch, entering, gain)
                    else:
                        _merge(
                            scratch, nodes + move["target"], tokens, first + move["source"], gain
                        )
            for state in range(states):
                best = max(best, scratch[nodes + state, 0]["score"])
                for rank in range(tokens.shape[1]):
                    tokens[first + state, rank] = scratch[nodes + state, rank]
            for move in own:
                if move["target"] < 0:
                    _merge(tokens, word["target"], tokens, first + move["source"], move["weight"])

        for arc in range(len(words)):
            if active[arc]:
                active[arc] = False
                for slot in range(first_slot[arc], first_slot[arc + 1]):
                    if tokens[slot, 0]["score"] > best - beam:
                        active[arc] = True
                    else:
                        _clear(tokens, slot, slot + 1)
        # The best whole sentence is spared, since the recording may end at any moment.
        spared, whole = -1, -np.inf
        for node in range(nodes):
            if tokens[node, 0]["score"] + finals[node] > whole:
                spared, whole = node, tokens[node, 0]["score"] + finals[node]
        for node in range(nodes):
            if node != spared and tokens[node, 0]["score"] <= best - beam:
                _clear(tokens, node, node + 1)
            for token in tokens[node]:
                if token["word"] != PAUSING and token["score"] > -np.inf:
                    record = records[used]
                    record["history"], record["word"] = token["history"], token["word"]
                    record["start"], record["stop"] = token["start"], frame + 1
                    token["history"], token["word"] = used, PAUSING
                    used += 1
