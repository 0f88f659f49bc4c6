"""Keeping out of a report where the corpus lies, since reports are sent to other people."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from recognizer.corpus import Clip
from recognizer.evaluation.evaluation import Evaluation, Outcome


def with_relative_paths(evaluation: Evaluation, corpora: Sequence[str | Path] = ()) -> Evaluation:
    """`evaluation`, with each file named from the folder of the one of `corpora` that holds it.

    Without `corpora`, that is the folder that holds all the samples. A file that lies elsewhere
    keeps the name of its own folder and no more.
    """
    places = [_absolute(corpus) for corpus in corpora]
    roots = {place if place.is_dir() else place.parent for place in places}
    roots = roots or _common_root(evaluation.outcomes)
    # Paths from any folder above the home folder would hold the user's name.
    home = _home()
    roots = {root for root in roots if root not in home.parents}
    prefixes = _short_names(map(str, roots)) if len(roots) > 1 else {}

    @cache
    def shortened(folder: str) -> str:
        path = _absolute(folder)
        for root in path, *path.parents:
            if root in roots:
                parts = *filter(None, [prefixes.get(str(root))]), *path.relative_to(root).parts
                return "".join(f"{part}/" for part in parts)
        return "" if path == home else f"{path.name}/"

    def relative(outcome: Outcome) -> Outcome:
        source, error = outcome.source, outcome.recognition.error
        for folder in _folders(outcome):
            source = source.replace(folder + os.sep, shortened(folder), 1)
            error = error and error.replace(folder + os.sep, shortened(folder))
        return replace(
            outcome, source=source, recognition=replace(outcome.recognition, error=error)
        )

    names = _short_names(evaluation.rejects)
    accepted = (replace(relative(o), truth=names[o.truth]) for o in evaluation.accepted_rejects)
    return replace(
        evaluation,
        outcomes=list(map(relative, evaluation.outcomes)),
        rejects={names[name]: answers for name, answers in evaluation.rejects.items()},
        accepted_rejects=list(accepted),
    )


def _absolute(path: str | Path) -> Path:
    """With no "..", and with links left as the user knows them."""
    return Path(os.path.normpath(Path(path).absolute()))


def _folders(outcome: Outcome) -> list[str]:
    """The folders that an outcome's source and error may name, longest first."""
    file = outcome.sample.path if isinstance(outcome.sample, Clip) else outcome.sample
    paths = [outcome.source, *([file] if isinstance(file, str | Path) else [])]
    folders = {str(Path(path).parent) for path in paths} - {".", os.sep}
    return sorted(folders, key=len, reverse=True)


def _common_root(outcomes: Iterable[Outcome]) -> set[Path]:
    folders = set(map(_absolute, {folder for outcome in outcomes for folder in _folders(outcome)}))
    one_drive = len({folder.anchor for folder in folders}) == 1
    return {Path(os.path.commonpath(folders))} if one_drive else set()


def _short_names(paths: Iterable[str]) -> dict[str, str]:
    """The last part of each path, numbered where it repeats."""
    names, uses = {}, Counter[str]()
    for path in sorted(paths):
        name = _absolute(path).name
        uses[name] += 1
        names[path] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names


class Places:
    """Names for `files`, from the one folder that holds all that was `searched`.

    If that lies above the home folder, the names would hold the user's. Then there are several
    `roots`, and a file's name starts with that of its own.
    """

    def __init__(self, files: Sequence[Path], searched: Sequence[str | Path] = ()) -> None:
        folders = {place for place in map(_absolute, searched) if place.is_dir()}
        folders -= set(_home().parents)
        owners = {}
        for file in files:
            parents = _absolute(file).parents
            owners[file] = next((each for each in parents if each in folders), parents[0])
        if len({owner.anchor for owner in owners.values()}) == 1:
            common = Path(os.path.commonpath(list(owners.values())))
            owners = owners if common in _home().parents else dict.fromkeys(owners, common)
        names = _short_names({str(owner) for owner in owners.values()})
        names |= {str(_home()): "~"} if str(_home()) in names else {}
        self.roots = list(names.values())
        self._parts = {
            file: (names[str(owner)], _absolute(file).relative_to(owner).as_posix())
            for file, owner in owners.items()
        }

    def parts(self, file: Path) -> tuple[str, str]:
        """The name of the file's root, and its path below that."""
        return self._parts[file]

    def name(self, file: Path) -> str:
        return "/".join(self._parts[file][len(self.roots) == 1 :])

    def error(self, file: Path, message: str) -> str:
        return f"{self.name(file)}: {message.removeprefix(f'{file}: ')}"


def _home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111 - Path.home raises if there is none
