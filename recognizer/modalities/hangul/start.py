"""The syllables' first models, and the synthetic jamo that keep the rare ones in shape."""

from recognizer.hmm.hmm_set import ClassGraphs
from recognizer.modalities.hangul.alignments import aligned_jamo
from recognizer.modalities.hangul.network import SyllableNetwork
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer.training.start.draft import Draft, Start


def start_jamo(job: Job, examples: Examples) -> Start:
    recipe = job.recipe
    network = SyllableNetwork(
        by_layout=recipe.features == "trajectory", all_ways=recipe.topology == "parallel"
    )
    shards = []
    if recipe.init == "flat":
        draft = Draft(job, examples)
    else:
        synthetic, owners = aligned_jamo(job, network)
        draft = Draft(job, synthetic)
        draft.owners = owners
        if not recipe.plain:
            shards = synthetic.shards()
    draft.table, draft.densities = network.table, len(network.densities)
    return Start(draft.finish(ClassGraphs(network.spellings)), shards)
