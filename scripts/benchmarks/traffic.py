"""What crosses the network in one iteration on a cluster: the sizes of the pickled messages."""

import pickle
from collections.abc import Iterator

from benchmarks.steps import MIXTURES, Digits
from benchmarks.timing import Setting
from recognizer.training.reestimation.statistics import expect


def measure(setting: Setting) -> Iterator[str]:
    model = Digits(setting).trained(emission="gmm", mixtures=MIXTURES)
    shards = model.examples.shards()
    parts = {
        "The models, to each worker, each iteration": model.hmms,
        f"Statistics of all {len(shards)} shards, each iteration": [
            expect(shard, model.hmms, best_path=False) for shard in shards
        ],
        "The shards themselves, once": shards,
    }
    yield "| Message | Size |\n|---|---|"
    for name, content in parts.items():
        yield f"| {name} | {len(pickle.dumps(content)) / 1000:,.0f} kB |"
