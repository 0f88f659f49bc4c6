"""`--units hangul`: the syllables' first models, and the lessons that keep rare jamo in shape."""

from recognizer.hangul.syllables import SYLLABLES
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.modalities.hangul.alignments import make_lessons
from recognizer.modalities.hangul.network import SyllableNetwork
from recognizer.search.nbest import NetworkSearch
from recognizer.training.examples import Examples, Shard
from recognizer.training.job import Job
from recognizer.training.start.initial import Draft

_CANDIDATES = 10


class HangulUnits:
    labels = SYLLABLES
    search = NetworkSearch(_CANDIDATES)

    def __init__(self) -> None:
        self.lessons: list[Shard] = []

    def start(self, job: Job, examples: Examples) -> HmmSet:
        recipe = job.recipe
        network = SyllableNetwork(
            by_layout=recipe.features == "trajectory", all_ways=recipe.topology == "parallel"
        )
        if recipe.init == "flat":
            draft = Draft(job, examples)
        else:
            synthetic, owners = make_lessons(job, network)
            draft = Draft(job, synthetic)
            draft.owners = owners
            if recipe.preset != "classic":
                self.lessons = synthetic.shards()
        draft.table, draft.densities = network.table, len(network.densities)
        return draft.finish(ClassGraphs(network.spellings))
