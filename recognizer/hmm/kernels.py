"""The compiled trellis. It sees only arrays; `trellis` is its face.

Many pairs of a graph and a sequence advance together, their states side by side in one row of
cells. Most arcs lie in a band of the transition matrix, and following one of its diagonals is a
vector operation on that row. The other arcs, the links, are followed one by one. The pairs with the
most steps come first, so those that are still going are always a prefix of the row.

A forward variable is kept as `mass * exp(level)`. The level is a log score, so nothing underflows
however badly a sample fits; the mass is a small sum, which spares each step a logarithm. The
forward pass records each arc's share of what had reached its target so far. The backward pass then
only deals each cell's posterior out again, with no exponential at all.
"""

import math

import numpy as np

from recognizer_features.base.compiled import each, kernel, select

# A graph, and the `frames` columns of the scores from `begin` on, spread over `steps` steps. It
# owns the cells from `first` to `stop`, and the places in a path from `place` on.
PAIR = np.dtype(
    [(name, "i8") for name in ("graph", "begin", "frames", "steps", "first", "stop", "place")]
)
# Cells are unsigned, which spares numba's test for negative indices.
LINK = np.dtype([("source", "u4"), ("target", "u4"), ("arc", "u8"), ("weight", "f8")])
ENTERING, INNER, LEAVING = range(3)  # the kinds of link

_LARGEST_MASS = 256.0
_LOG_LARGEST_MASS = math.log(_LARGEST_MASS)
# exp(-50) times any mass is below the precision of float64.
_NEGLIGIBLE_GAP = 50.0
# Smaller posteriors change no sum, but turn subnormal in float32 and slow the matrix product.
_NEGLIGIBLE_POSTERIOR = 1e-18


@kernel
def shortest_paths(
    offsets: np.ndarray, sources: np.ndarray, targets: np.ndarray, distance: np.ndarray
) -> None:
    """Lower `distance` (states + graphs,) to the fewest states up to each, and through each graph.

    This is Bellman and Ford's relaxation: arcs come nearly in order, so a few sweeps do.
    """
    for graph in range(len(offsets) - 1):
        first, end, changed = offsets[graph, 0], offsets[-1, 0] + graph, True
        while changed:
            changed = False
            for arc in range(offsets[graph, 1], offsets[graph + 1, 1]):
                before = distance[first + sources[arc]] if sources[arc] >= 0 else 0
                node, after = (first + targets[arc], 1) if targets[arc] >= 0 else (end, 0)
                if before + after < distance[node]:
                    distance[node], changed = before + after, True


@kernel
def lay_out(
    pairs: np.ndarray,
    offsets: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    state_rows: np.ndarray,
    jumps: np.ndarray,
    band: np.ndarray,
    band_arcs: np.ndarray,
    links: np.ndarray,
    link_counts: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Sort the arcs of `pairs` into `band` (jumps, cells) by target, and `links` (kinds, arcs).

    `jumps` are how far each diagonal moves, in states: 0, 1, 2, ..., and then ..., -2, -1.
    `link_counts` (kinds, pairs + 1) get how many links the first so many pairs have, and `rows`
    (cells,) the `state_rows`. After the band's cells, each pair has one for `OUTSIDE`.
    """
    for index in range(len(pairs)):
        graph, first, outside = pairs[index]["graph"], pairs[index]["first"], band.shape[1] + index
        for state in range(pairs[index]["stop"] - first):
            rows[first + state] = state_rows[offsets[graph, 0] + state]
        for kind in range(len(links)):
            link_counts[kind, index + 1] = link_counts[kind, index]
        for arc in range(offsets[graph, 1], offsets[graph + 1, 1]):
            source, target = first + sources[arc], first + targets[arc]
            kind = ENTERING if source < first else LEAVING if target < first else INNER
            jump = target - source
            banded = kind == INNER and abs(jump) <= len(jumps) - (jump >= 0) and jumps[jump] == jump
            if banded and band[jump, target] == -np.inf:
                band[jump, target], band_arcs[jump, target] = weights[arc], arc
            elif source >= first or target >= first:  # a sequence is never empty
                link = links[kind, link_counts[kind, index + 1]]
                link["source"] = outside if kind == ENTERING else source
                link["target"] = outside if kind == LEAVING else target
                link["arc"], link["weight"] = arc, weights[arc]
                link_counts[kind, index + 1] += 1


@kernel
def _join(
    level: float, mass: float, offer: float, offered_mass: float, best_only: bool
) -> tuple[float, float, float]:
    """The level and mass of a cell after one more arc's offer, and that arc's share of them."""
    ahead = offer >= level
    if best_only:
        return select(ahead, offer, level), mass, select(ahead, 1.0, 0.0)
    # exp(-gap) as the 128th power of a series: a call to the library would not be vectorised.
    gap = abs(offer - level)
    x = gap * (-1 / 128)
    square = x * x
    tail = 1 / 24 + x * (1 / 120) + square * (1 / 720 + x * (1 / 5040))
    decay = 1 + x + square * (1 / 2 + x * (1 / 6)) + square * square * tail
    for _ in range(7):
        decay = decay * decay
    decay = select(gap < _NEGLIGIBLE_GAP, decay, 0.0)  # also for NaN, from two impossible paths
    part = select(ahead, offered_mass, offered_mass * decay)
    total = part + select(ahead, mass * decay, mass)
    return select(ahead, offer, level), total, part / total


@kernel
def forward(
    pairs: np.ndarray,
    jumps: np.ndarray,
    band: np.ndarray,
    links: np.ndarray,
    link_counts: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
    best_only: bool,
    work: np.ndarray,
    shares: np.ndarray,
    ends: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Write the log score of each pair to `totals`. `rows` (cells,) index those of `scores`.

    `work` is (4, cells + pairs). Unless `shares` is empty, it gets a share for each arc followed;
    the result is how many those are. Unless `ends` is empty, best paths may begin and end at any
    step: it holds the score of beginning there, and gets that of ending there.
    """
    level, mass, new_level, new_mass = work[0], work[1], work[2], work[3]
    cells, last, keep = band.shape[1], pairs[0]["steps"], len(shares) > 0
    for cell in each(0, len(level)):
        level[cell] = select(cell < cells, -np.inf, 0.0)
        mass[cell], new_level[cell], new_mass[cell] = 1.0, -np.inf, 1.0
    going, used, open_ended = len(pairs), np.uint64(0), len(ends) > 0
    for step in range(last + 1):
        leaving = going if open_ended else len(pairs)
        while going and pairs[going - 1]["steps"] <= step:
            going -= 1
        live = pairs[going - 1]["stop"] if going else 0
        for diagonal in range(1, len(jumps)):
            behind, ahead = np.uint64(max(-jumps[diagonal], 0)), np.uint64(max(jumps[diagonal], 0))
            for cell in each(0, max(live - abs(jumps[diagonal]), 0)):
                source, target = cell + behind, cell + ahead
                offer = level[source] + band[diagonal, target]
                new_level[target], new_mass[target], share = _join(
                    new_level[target], new_mass[target], offer, mass[source], best_only
                )
                if keep:
                    shares[used + cell] = share
            used += np.uint64(live)
        for index in range(going if open_ended else 0):
            level[cells + index] = ends[pairs[index]["place"] + step]
        only = ENTERING if step == 0 else LEAVING if step == last else INNER
        for kind in range(len(links)) if open_ended else range(only, only + 1):
            for index in range(link_counts[kind, leaving if kind == LEAVING else going]):
                link = links[kind, index]
                start, end = link["source"], link["target"]
                offer = level[start] + link["weight"]
                best, total, share = _join(
                    new_level[end], new_mass[end], offer, mass[start], best_only
                )
                if total > _LARGEST_MASS * _LARGEST_MASS:  # any number of links may meet in a cell
                    best, total = best + math.log(total), 1.0
                new_level[end], new_mass[end] = best, total
                if keep:
                    shares[used] = share
                used += np.uint64(1)
        for index in range(leaving if open_ended else 0):
            ends[pairs[index]["place"] + step] = new_level[cells + index]
            new_level[cells + index] = -np.inf
        for index in range(going):
            pair = pairs[index]
            frame, weight = _frame(pair["begin"], pair["frames"], pair["steps"], step)
            for cell in each(pair["first"], pair["stop"]):
                new_level[cell] += weight * scores[rows[cell], frame]
        for cell in each(0, live):
            heavy = new_mass[cell] > _LARGEST_MASS
            level[cell] = reached = new_level[cell] + select(heavy, _LOG_LARGEST_MASS, 0.0)
            mass[cell] = new_mass[cell] = new_mass[cell] * select(heavy, 1 / _LARGEST_MASS, 1.0)
            new_level[cell] = reached + band[0, cell]
    for index in range(len(pairs)):
        totals[index] = new_level[cells + index] + math.log(new_mass[cells + index])
    return int(used)


@kernel
def _frame(begin: int, frames: int, steps: int, step: int) -> tuple[np.uint64, np.float64]:
    """The column that a step reads, and its share of that frame."""
    if frames == steps:
        return np.uint64(begin + step), np.float64(1.0)
    return np.uint64(begin + step * frames // steps), np.float64(frames / steps)


@kernel
def backward(
    pairs: np.ndarray,
    jumps: np.ndarray,
    band_arcs: np.ndarray,
    links: np.ndarray,
    link_counts: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    work: np.ndarray,
    occupancy: np.ndarray,
    arc_counts: np.ndarray,
    path: np.ndarray,
) -> None:
    """Add posteriors to `occupancy` and `arc_counts`, from all the `shares` that `forward` wrote.

    `work` (2 + jumps, cells + pairs) is 0, but for each pair's weight at the end of its first row.
    `path` gets a state of each step that has any posterior. It and `occupancy` may be empty.
    """
    posterior, earlier, flows = work[0], work[1], work[2:]
    last, going, used = pairs[0]["steps"], 0, np.uint64(len(shares))
    for step in range(last, -1, -1):
        while going < len(pairs) and pairs[going]["steps"] > step:
            going += 1
        live = pairs[going - 1]["stop"] if going else 0
        for index in range(going):
            pair = pairs[index]
            frame, weight = _frame(pair["begin"], pair["frames"], pair["steps"], step)
            cells = range(np.uint64(pair["first"]), np.uint64(pair["stop"]))
            if len(occupancy):
                for cell in cells:
                    occupancy[rows[cell], frame] += weight * posterior[cell]
            if len(path):
                for cell in cells:
                    if posterior[cell]:
                        path[pair["place"] + step] = np.int64(cell) - pair["first"]
        kind = ENTERING if step == 0 else LEAVING if step == last else INNER
        for index in range(link_counts[kind, going or len(pairs)] - 1, -1, -1):
            link = links[kind, index]
            used -= np.uint64(1)
            flow = posterior[link["target"]] * shares[used]
            posterior[link["target"]] -= flow
            # What a pair leaves from waits in its cells until the pair's own last step.
            work[int(kind != LEAVING), link["source"]] += flow
            arc_counts[link["arc"]] += flow
        for diagonal in range(len(jumps) - 1, 0, -1):
            used -= np.uint64(live)
            behind, ahead = np.uint64(max(-jumps[diagonal], 0)), np.uint64(max(jumps[diagonal], 0))
            for cell in each(0, max(live - abs(jumps[diagonal]), 0)):
                source, target = cell + behind, cell + ahead
                flow = posterior[target] * shares[used + cell]
                posterior[target] -= flow
                earlier[source] += flow
                flows[diagonal, target] += flow
        for cell in each(0, live):
            stayed = posterior[cell]
            flows[0, cell] += stayed
            whole = stayed + earlier[cell]
            posterior[cell], earlier[cell] = select(abs(whole) > _NEGLIGIBLE_POSTERIOR, whole, 0), 0
    for diagonal in range(len(jumps)):
        for state in range(band_arcs.shape[1]):
            arc_counts[band_arcs[diagonal, state]] += flows[diagonal, state]
