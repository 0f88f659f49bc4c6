"""Training and then cross-validating in the background, while the page stays in use."""

import logging
import threading
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from recognizer.api.training import train_on
from recognizer.corpus import Corpus
from recognizer.errors import InputError, RecognizerError
from recognizer.evaluation import Evaluation, crossval
from recognizer.model import Model
from recognizer.progress import listening
from recognizer.recipe import Recipe
from recognizer.studio.workspace import Take, Workspace

logger = logging.getLogger(__name__)

MODEL_FILE = "model.hmm"
_FOLDS = 5
_MATRIX_CLASSES = 24


class _StoppedError(Exception):
    pass


@dataclass
class Run:
    """One press of Train. `phase` goes from "training" through "checking" to "done"."""

    takes: list[Take]
    phase: str = "training"
    tasks: dict[str, tuple[int, int]] = field(default_factory=dict)  # outermost first
    error: str | None = None
    stopped: bool = False

    def report(self, description: str, done: int, total: int) -> None:
        # A task's last report comes from its clean-up, which must not be interrupted.
        if self.stopped and done < total:
            raise _StoppedError
        tasks = {**self.tasks, description: (done, total)}
        self.tasks = {name: task for name, task in tasks.items() if task[0] < task[1]}


class Trainer:
    """The corpus's own model, and how well it did. The model outlasts the studio."""

    def __init__(self, workspace: Workspace, recipe: Recipe) -> None:
        self._workspace, self._recipe = workspace, recipe
        self._run = Run([], "done")
        self._turn = threading.Lock()
        self._learned: list[tuple[str, str]] | None = None
        self._cells: dict[tuple[str, str], list[str]] = {}
        self._models = 0  # trained so far, by which the page notices a new one
        self._results: dict[str, Any] | None = None
        self.model: Model | None = None
        self.file = workspace.folder / MODEL_FILE
        if self.file.exists():
            try:
                self.model = Model.load(self.file)
            except InputError as error:
                logger.warning("%s; train again to replace it", error)

    def start(self) -> None:
        """Train on the takes as they are now, in place of any run that is under way."""
        if sum(map(bool, self._workspace.counts.values())) < 2:
            raise InputError("too few takes: collect some for at least two classes, then train")
        self.stop()
        self._run = Run(self._workspace.kept)
        threading.Thread(target=self._work, args=(self._run,), daemon=True).start()

    def stop(self) -> None:
        self._run.stopped = True

    def status(self) -> dict[str, Any]:
        run = self._run
        return {
            "phase": "done" if run.stopped else run.phase,
            "tasks": [[name, *task] for name, task in run.tasks.items()],
            "error": run.error,
            "models": self._models,
            "outdated": self._outdated(),
            "results": self._results,
        }

    def cell(self, truth: str, answer: str) -> list[Take]:
        """The takes that had the label `truth` and were recognised as `answer`."""
        takes = self._workspace.takes
        return [takes[each] for each in self._cells.get((truth, answer), []) if each in takes]

    def _outdated(self) -> bool:
        if self.model is None:
            return False
        if self._learned is not None:
            return self._learned != _labelling(self._workspace.kept)
        learned = Counter(dict(zip(self.model.labels, self.model.counts.tolist(), strict=True)))
        return learned != Counter(self._workspace.counts)

    def _work(self, run: Run) -> None:
        try:
            with self._turn, listening(run.report):
                self._train_and_check(run)
        except _StoppedError:
            pass
        except (RecognizerError, OSError) as error:
            run.error = str(error)
        except Exception:
            if not run.stopped:  # Ctrl+C takes the workers away from under a run.
                run.error = "training failed unexpectedly; the terminal has the details"
                raise
        finally:
            run.phase = "done"

    def _train_and_check(self, run: Run) -> None:
        corpus = Corpus.of([take.entry for take in run.takes])
        model = train_on(corpus, self._recipe)
        if run.stopped:
            return
        model.save(self._workspace.writable(MODEL_FILE))
        self.model, self._learned, self._results = model, _labelling(run.takes), None
        self._models += 1

        run.phase = "checking"
        # With fewer takes than folds, every fold still gets one of each class.
        folds = min(_FOLDS, max(Counter(corpus.labels).values()))
        if folds < 2:
            raise InputError("the model is ready, but measuring it needs two takes of a class")
        evaluation = crossval(corpus, self._recipe, folds=folds)
        cells: dict[tuple[str, str], list[str]] = {}
        tested = (take for take in run.takes if not take.entry.reject)
        for take, outcome in zip(tested, evaluation.outcomes, strict=True):
            if outcome.answer is not None:
                cells.setdefault((outcome.truth, outcome.answer), []).append(take.id)
        self._cells, self._results = cells, _figures(evaluation, folds)


def _labelling(takes: list[Take]) -> list[tuple[str, str]]:
    return [(take.id, take.label) for take in takes]


def _figures(evaluation: Evaluation, folds: int) -> dict[str, Any]:
    """The figures, and the confusion matrix of as many classes as fit: the most confused."""
    confused = [label for *pair, _ in evaluation.confused_pairs for label in pair]
    shown = set(list(dict.fromkeys([*confused, *evaluation.labels]))[:_MATRIX_CLASSES])
    labels = [label for label in evaluation.labels if label in shown]
    return {
        "folds": folds,
        "right": int(evaluation.correct.sum()),
        "samples": len(evaluation.outcomes),
        "interval": list(evaluation.tally.interval),
        "caveats": evaluation.caveats,
        "classes": len(evaluation.labels),
        "labels": labels,
        "confusion": [[evaluation.pairs[truth, answer] for answer in labels] for truth in labels],
    }
