"""Distil the pretrained speech front end from folders of speech and of noise.

    pip install ".[distil]"
    python scripts/distil.py WORK --speech FOLDER... --noise FOLDER...

Each stage keeps its results in WORK, so the same command resumes a run that was stopped. At the
end WORK holds network.npz and background.npz, for features/recognizer_features/pretrained/.
"""

import argparse
from pathlib import Path

import numpy as np
from distillation import export, recordings, scenes, student, targets, teacher

from recognizer.corpus import find_recordings
from recognizer_features.pretrained.bands import RATE

_HEARD_FOR_THE_AXES = 150  # recordings
_BACKGROUND_NOISES = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("work", type=Path)
    parser.add_argument("--speech", type=Path, nargs="+", required=True)
    parser.add_argument("--noise", type=Path, nargs="+", required=True)
    parser.add_argument("--updates", type=int, default=4950, help="each of 100 s of sound")
    parser.add_argument("--background-hours", type=float, default=2.8)
    arguments = parser.parse_args()
    work, rng = arguments.work, np.random.default_rng(0)

    spoken = find_recordings(*arguments.speech)
    files = recordings.prepare(spoken, work / "speech", recordings.without_silent_ends)
    noise_files = recordings.prepare(
        find_recordings(*arguments.noise), work / "noise", np.trim_zeros
    )
    teacher.label(files, work / "teacher")
    if not all((work / "targets" / file.name).exists() for file in files):
        labelled = [work / "teacher" / file.name for file in files]
        targets.make_targets(work / "speech", labelled, work / "targets")

    speech, noises = [np.load(file) for file in files], [np.load(file) for file in noise_files]
    wanted = [np.load(work / "targets" / file.name) for file in files]
    print(f"{sum(map(len, speech)) / RATE / 3600:.1f} hours of speech, {len(noises)} noises")
    source = scenes.Scenes(speech, wanted, noises, rng)
    network = student.train(source, arguments.updates, work / "student.pt")

    shuffled = [speech[index] for index in rng.permutation(len(speech))]
    network = network.mapped(lambda weights: weights.detach().numpy())
    frontend = export.compact(network, scenes.filter_bank(), shuffled[:_HEARD_FOR_THE_AXES])
    frontend.save(work / "network.npz")
    hours = np.cumsum([len(each) for each in shuffled]) / RATE / 3600
    heard = shuffled[: np.searchsorted(hours, arguments.background_hours) + 1]
    heard += noises[:: len(noises) // _BACKGROUND_NOISES + 1]
    sounds = [heard[index] for index in rng.permutation(len(heard))]
    export.quantised(frontend, sounds).save(work / "background.npz")


if __name__ == "__main__":
    main()
