"""Training and then cross-validating in the background, while the page stays in use."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from recognizer.api.training import train_on
from recognizer.corpus import Corpus, edits
from recognizer.corpus.kinds import is_synthetic
from recognizer.corpus.records import REJECT
from recognizer.errors import InputError
from recognizer.evaluation import crossval
from recognizer.model import Model
from recognizer.recipe import Recipe
from recognizer.runtime.shell import command_line
from recognizer.studio.background import Run
from recognizer.studio.own_model import MODEL_FILE, ModelStore, OwnModel
from recognizer.studio.results import Results
from recognizer.studio.workspace import Take, Workspace
from recognizer.web.privacy import privacy_notice

_FOLDS = 5


class Trainer:
    """Makes the corpus's own model, and knows how it stands to the takes."""

    def __init__(self, workspace: Workspace, recipe: Recipe) -> None:
        self._workspace, self._recipe = workspace, recipe
        self._store = ModelStore(workspace.folder)
        self._run = Run()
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
        takes, class_ids = self._enough_takes(), self._workspace.classes.id_of

        def work(run: Run) -> None:
            with self._turn:
                self._train_and_check(run, takes, class_ids)

        self.stop()
        self._run = Run("training").start(work)

    def stop(self) -> None:
        self._run.stop()

    def status(self) -> dict[str, Any]:
        status = self._run.status()
        own, problem = self._store.current()
        results = own and own.record.results
        return status | {
            "fewest": self._fewest_classes,
            "problem": problem,
            "model": own and own.record.model,
            "spots": own and own.model.can_spot,
            "privacy": own and privacy_notice(own.model),
            "standing": own and self._standing(own),
            "results": results and results.figures,
            "commands": self._commands(own.model) if own and not problem else {},
        }

    def spotter(self) -> Callable[[], Model]:
        """How to get a model that spots the classes as they are now, whatever the recipe."""
        takes, (own, _) = self._enough_takes(), self._store.current()
        if own and own.model.can_spot and self._standing(own) == "current":
            return lambda: own.model
        corpus = Corpus.of([take.entry for take in takes])
        return partial(train_on, corpus, Recipe.of("auto", features="pretrained"))

    def cell(self, truth: str, answer: str) -> list[Take]:
        """The takes that had the label `truth` and got `answer` in the cross-validation."""
        takes, results = self._workspace.takes, self.own.record.results
        ids = results.cell(truth, answer) if results else []
        return [takes[each] for each in ids if each in takes]

    @property
    def _fewest_classes(self) -> int:
        """One spoken word can be told from all other talk, as a wake word is."""
        return 1 if self._workspace.spoken else 2

    def _enough_takes(self) -> list[Take]:
        takes = self._workspace.kept
        if len({take.label for take in takes} - {REJECT}) < self._fewest_classes:
            needed = "one class" if self._fewest_classes == 1 else "two classes"
            raise InputError(f"too few takes: collect some for at least {needed} first")
        return takes

    def _commands(self, model: Model) -> dict[str, str]:
        """The lines that put the saved model to use, from any folder."""
        file = self._workspace.folder.path.resolve() / MODEL_FILE
        names = ("listen", "serve") if model.can_spot else ("serve",)
        return {name: command_line(name, file) for name in names}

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

    def _train_and_check(self, run: Run, takes: list[Take], class_ids: dict[str, str]) -> None:
        # A file may have been replaced since it was last read.
        self._fingerprints, self._takes_digest = {}, (0, "")
        corpus, learned = Corpus.of([take.entry for take in takes]), self._digest(takes)
        model = train_on(corpus, self._recipe)
        if run.stopped:
            return
        own = OwnModel.of(model, learned, class_ids)
        self._store.keep(own)

        run.phase = "checking"
        # Typed takes agree with each other, which says nothing of how people are heard.
        takes = [take for take in takes if not is_synthetic(take.entry.sample)]
        corpus = Corpus.of([take.entry for take in takes])
        # With fewer takes than folds, every fold still gets one of each class.
        folds = min(_FOLDS, max(Counter(corpus.labels).values(), default=0))
        if folds < 2:
            raise InputError(
                "the model is ready, but measuring it needs two takes of a class by a person"
            )
        # In this thread it stops at once for the next training, and leaves the page a core.
        evaluation = crossval(corpus, self._recipe, folds=folds, jobs=1)
        self._store.keep(own.with_results(Results.of(evaluation, takes, folds)))
