"""InkML's trace views, which select from a tree of groups, traces and points."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from recognizer.errors import InputError


class Piece(NamedTuple):
    """Some of a trace's points, counted from 0."""

    trace: Element
    points: range


Tree = Piece | list["Tree"]


def viewed(tree: Tree, view: Element) -> Tree:
    """What a view's `from` and `to` select. Each is a path such as 2:1:5, inclusive and from 1."""
    return _between(tree, _path(view.get("from")), _path(view.get("to")))


def _path(text: str | None) -> list[int]:
    if text is None:
        return []
    if not re.fullmatch(r"[1-9]\d{0,8}(:[1-9]\d{0,8})*", text.strip()):
        raise InputError(f"a traceView needs indexes from 1, such as 2 or 2:5, not {text[:40]!r}")
    return [int(index) - 1 for index in text.split(":")]


def _between(tree: Tree, first: list[int], last: list[int]) -> Tree:
    if not first and not last:
        return tree
    size = len(tree.points if isinstance(tree, Piece) else tree)
    start, end = first[0] if first else 0, last[0] if last else size - 1
    if not start <= end < size or (isinstance(tree, Piece) and (first[1:] or last[1:])):
        raise InputError("a traceView's 'from' or 'to' is outside the ink that it refers to")
    if isinstance(tree, Piece):
        return Piece(tree.trace, tree.points[start : end + 1])
    return [
        _between(tree[at], first[1:] if at == start else [], last[1:] if at == end else [])
        for at in range(start, end + 1)
    ]


def count_nodes(tree: Tree) -> int:
    return 1 if isinstance(tree, Piece) else 1 + sum(map(count_nodes, tree))


def distinct_pieces(tree: Tree) -> list[Piece]:
    """The pieces in order. Ink that a view shows again was still drawn only once."""
    pieces = list(dict.fromkeys(_leaves(tree)))
    reached: dict[Element, int] = {}
    kept = set()
    for piece in sorted(pieces, key=lambda piece: (piece.points.start, -piece.points.stop)):
        if piece.points.stop > reached.get(piece.trace, 0):
            reached[piece.trace] = piece.points.stop
            kept.add(piece)
    return [piece for piece in pieces if piece in kept]


def _leaves(tree: Tree) -> Iterator[Piece]:
    if isinstance(tree, Piece):
        yield tree
    else:
        for child in tree:
            yield from _leaves(child)
