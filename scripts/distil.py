"""Distil the pretrained speech front end, on a processor or a graphics card.

    pip install ".[distil]"
    python scripts/distil.py DATA WORK [--minutes 60] [--start NETWORK.npz]

docs/design/pretrained.md says what DATA holds. Each stage keeps its results in WORK, so the same
command resumes a run that was stopped, and a further run needs no teacher. At the end WORK holds
the network and its background, for features/recognizer_features/pretrained/.
"""

import argparse
from pathlib import Path

from distillation import export, recordings, sources, student, surroundings
from distillation.recordings import Pack
from distillation.scenes import Scenes
from distillation.targets import Targets

from recognizer.corpus import find_recordings
from recognizer_features.pretrained import PretrainedFrontEnd

_HEARD_FOR_THE_AXES = 300  # recordings
_BACKGROUND_HOURS = 2.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, default=60, help="of training, in all")
    parser.add_argument("--start", type=Path, help="a network of the same shape to train on from")
    parser.add_argument("--edition", type=int, default=PretrainedFrontEnd.load().edition + 1)
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    work.mkdir(exist_ok=True)

    spoken = recordings.read_speech(sources.speech(data), synthesise=True)
    speech = Pack.kept(work / "speech.f16", spoken)
    noises = [
        Pack.kept(work / f"{name}.f16", recordings.read_noise(find_recordings(data / name)))
        for name in sources.NOISES
    ]
    scenes = Scenes(speech, Targets.kept(work / "targets.npz", speech, work / "teacher"), noises)
    start = student.untrained()
    if arguments.start:
        start = PretrainedFrontEnd.load(arguments.start).network
    network = student.train(scenes, start, arguments.minutes, work / "student.pt")

    heard = export.talk_and_noise(speech, noises, _BACKGROUND_HOURS)
    frontend = PretrainedFrontEnd(network, surroundings.filter_bank(), arguments.edition)
    frontend = export.compact(frontend, heard[:_HEARD_FOR_THE_AXES])
    frontend.save(work / "network.npz")
    export.quantised(frontend, heard).save(work / f"background-{frontend.edition}.npz")


if __name__ == "__main__":
    main()
