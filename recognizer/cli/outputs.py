"""Saving a model from a command. Any model may be replaced, since nobody edits one by hand."""

from pathlib import Path
from typing import TYPE_CHECKING

from recognizer.runtime.outputs import check_output
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.model import Model

_HEADINGS = {
    "short": "Too short to spot well amid other talk",
    "common": "Too common a sound to spot well",
    "confusable": "Easily confused",
}
_LISTED = 12


def check_model_output(path: Path, force: bool = False) -> None:
    from recognizer.storage.model_file import is_model_file

    check_output(path, force=force, is_ours=is_model_file)


def save_model(model: "Model", path: Path, force: bool = False) -> None:
    check_model_output(path, force)  # again, since training may have taken hours
    path.parent.mkdir(parents=True, exist_ok=True)
    model.save(path)


def advise(model: "Model") -> None:
    """Say which words will be hard to spot, and which are easily confused."""
    from recognizer.api.advice import spotting_advice

    advice = spotting_advice(model)
    if advice:
        print("For spot and listen")
    for kind, heading in _HEADINGS.items():
        found = [" and ".join(map(repr, each.labels)) for each in advice if each.kind == kind]
        more = f", and {len(found) - _LISTED:,} more" if found[_LISTED:] else ""
        if found:
            print(f"  {heading}: {printable(', '.join(found[:_LISTED]))}{more}")
    if any(each.kind != "confusable" for each in advice):
        print("  Say such words after a wake word (listen --wake), or teach longer phrases.")
