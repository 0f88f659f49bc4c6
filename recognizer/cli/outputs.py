"""Saving a model from a command. Any model may be replaced, since nobody edits one by hand."""

from pathlib import Path
from typing import TYPE_CHECKING

from recognizer.runtime.outputs import check_output

if TYPE_CHECKING:
    from recognizer.model import Model


def check_model_output(path: Path, force: bool = False) -> None:
    from recognizer.storage.model_file import is_model_file

    check_output(path, force=force, is_ours=is_model_file)


def save_model(model: "Model", path: Path, force: bool = False) -> None:
    check_model_output(path, force)  # again, since training may have taken hours
    path.parent.mkdir(parents=True, exist_ok=True)
    model.save(path)
