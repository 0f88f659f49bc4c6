"""A word recogniser as people write one with librosa and hmmlearn: 8 states, one Gaussian each.

hmmlearn_program.py train|evaluate MODELS MANIFEST
hmmlearn_program.py recognize MODELS FILE
"""

import csv
import pickle
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import librosa
import numpy as np
from hmmlearn.hmm import GaussianHMM


def features(path: Path) -> np.ndarray:
    sound, rate = librosa.load(path, sr=None)
    cepstra = librosa.feature.mfcc(y=sound, sr=rate, n_mfcc=13, n_fft=256, hop_length=80, n_mels=24)
    return np.vstack([cepstra, *(librosa.feature.delta(cepstra, order=n) for n in (1, 2))]).T


def examples(manifest: Path) -> dict[str, list[np.ndarray]]:
    found = defaultdict(list)
    for row in csv.DictReader(manifest.read_text(encoding="utf-8").splitlines()):
        found[row["label"]].append(features(manifest.parent / row["path"]))
    return found


def fitted(takes: list[np.ndarray]) -> Any:
    model = GaussianHMM(8, n_iter=10, random_state=0)
    return model.fit(np.vstack(takes), [len(take) for take in takes])


def main() -> None:
    action, saved, given = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if action == "train":
        models = {label: fitted(takes) for label, takes in examples(given).items()}
        saved.write_bytes(pickle.dumps(models))
        return
    models = pickle.loads(saved.read_bytes())
    for takes in examples(given).values() if action == "evaluate" else [[features(given)]]:
        for take in takes:
            print(max(models, key=lambda label, take=take: models[label].score(take)))  # type: ignore[misc]


if __name__ == "__main__":
    main()
