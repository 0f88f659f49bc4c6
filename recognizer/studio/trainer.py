"""Training and then cross-validating in the background, while the page stays in use."""

import hashlib
import json
import threading
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from recognizer.api.training import train_on
from recognizer.corpus import Corpus, edits
from recognizer.corpus.records import REJECT
from recognizer.errors import InputError, RecognizerError
from recognizer.evaluation import crossval
from recognizer.progress import listening
from recognizer.recipe import Recipe
from recognizer.studio.own_model import ModelStore, OwnModel
from recognizer.studio.results import Results
from recognizer.studio.workspace import Take, Workspace

_FOLDS = 5


class _StoppedError(Exception):
    pass


@dataclass
class Run:
    """One press of Train. `phase` goes from "training" through "checking" to "done"."""

    takes: list[Take]
    class_ids: dict[str, str]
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
    """Makes the corpus's own model, and knows how it stands to the takes."""

    def __init__(self, workspace: Workspace, recipe: Recipe) -> None:
        self._workspace, self._recipe = workspace, recipe
        self._store = ModelStore(workspace.folder)
        self._run = Run([], {}, "done")
        self._turn = threading.Lock()
        self._fingerprints: dict[str, str] = {}
        self._takes_digest = (0, "")  # and the revision that it is of

    @property
    def own(self) -> OwnModel:
        own, problem = self._store.current()
        if own is None:
            raise InputError(problem or "there is no model yet; train one first")
        return own

    def start(self) -> None:
        """Train on the takes as they are now, in place of any run that is under way."""
        if len(self._workspace.counts.keys() - {REJECT}) < 2:
            raise InputError("too few takes: collect some for at least two classes, then train")
        self.stop()
        self._run = Run(self._workspace.kept, self._workspace.classes.id_of)
        threading.Thread(target=self._work, args=(self._run,), daemon=True).start()

    def stop(self) -> None:
        self._run.stopped = True

    def status(self) -> dict[str, Any]:
        # The phase is read first, so that "done" always comes with what the run left behind.
        run = self._run
        phase = "done" if run.stopped else run.phase
        own, problem = self._store.current()
        results = own and own.record.results
        return {
            "phase": phase,
            "tasks": [[name, *task] for name, task in run.tasks.items()],
            "error": run.error,
            "problem": problem,
            "model": own and own.record.model,
            "standing": own and self._standing(own),
            "results": results and results.figures,
        }

    def cell(self, truth: str, answer: str) -> list[Take]:
        """The takes that had the label `truth` and got `answer` in the cross-validation."""
        takes, results = self._workspace.takes, self.own.record.results
        ids = results.cell(truth, answer) if results else []
        return [takes[each] for each in ids if each in takes]

    def _standing(self, own: OwnModel) -> str:
        if own.record.takes is None:
            return "unknown"
        if (revision := self._workspace.revision) != self._takes_digest[0]:
            self._takes_digest = revision, self._digest(self._workspace.kept)
        return "current" if own.record.takes == self._takes_digest[1] else "outdated"

    def _digest(self, takes: list[Take]) -> str:
        """Of all that training reads: each take's content, label and speaker."""
        rows = sorted((self._fingerprint(t), t.label, t.entry.speaker or "") for t in takes)
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()

    def _fingerprint(self, take: Take) -> str:
        if take.id not in self._fingerprints:
            try:
                self._fingerprints[take.id] = edits.mark(take.entry)
            except InputError:
                return ""  # No model has learned a file that cannot be read.
        return self._fingerprints[take.id]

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
        # A file may have been replaced since it was last read.
        self._fingerprints, self._takes_digest = {}, (0, "")
        corpus, learned = Corpus.of([take.entry for take in run.takes]), self._digest(run.takes)
        model = train_on(corpus, self._recipe)
        if run.stopped:
            return
        own = OwnModel.of(model, learned, run.class_ids)
        self._store.keep(own)

        run.phase = "checking"
        # With fewer takes than folds, every fold still gets one of each class.
        folds = min(_FOLDS, max(Counter(corpus.labels).values()))
        if folds < 2:
            raise InputError("the model is ready, but measuring it needs two takes of a class")
        evaluation = crossval(corpus, self._recipe, folds=folds)
        self._store.keep(own.with_results(Results.of(evaluation, run.takes, folds)))
