"""Make the background that sounds are set against, for the network that the package ships.

WORK is the folder of scripts/distil.py, which holds the decoded talk and noise.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np

from distillation.export import talk_and_noise
from distillation.recordings import Pack
from distillation.sources import NOISES
from recognizer_features.pretrained import PretrainedFrontEnd, bands
from recognizer_features.pretrained.event_background import (
    QUANTUM,
    EventBackground,
    background_path,
)
from recognizer_features.pretrained.events import EventFrontEnd

HOURS, DIMS, KEPT = 6.0, 128, 19_000
NOISE_SHARE = 1 / 6  # a noise's recording is far fuller of it than a home is
RARITY = 4  # the power of its length by which an event is likelier to be kept


def background(frontend: EventFrontEnd, work: Path) -> EventBackground:
    talk = talk_and_noise(Pack.kept(work / "speech.f16"), [], HOURS)
    noises = [sound for name in NOISES for sound in Pack.kept(work / f"{name}.f16").sounds()]
    sounds = [(sound, 1.0) for sound in talk] + [(sound, NOISE_SHARE) for sound in noises]
    rng, stream = np.random.default_rng(0), frontend.stream(bands.RATE)
    heard = [
        (event.features, event.held, sounds[index][1])
        for index in rng.permutation(len(sounds))
        for event in stream.push(sounds[index][0].astype(np.float32)).events
    ]
    features, held, shares = map(np.array, zip(*heard, strict=True))
    centre, spreads = features.mean(axis=0), features.std(axis=0) + 1e-3
    variances, axes = np.linalg.eigh(np.cov((features - centre) / spreads, rowvar=False))
    axes = ((axes / np.sqrt(variances.clip(1e-9)))[:, -DIMS:] / spreads[:, None]).astype("f2")
    points = (features - centre) @ axes.astype(np.float32)
    # False alarms come from unusual events. A held sound gives an event at every step.
    chances = np.linalg.norm(points, axis=1) ** RARITY * np.sqrt(shares) * np.where(held, 0.4, 1)
    for _ in range(20):
        chances = (chances * KEPT / chances.sum()).clip(max=1)
    kept = rng.random(len(chances)) < chances
    hours = sum(len(sound) * share for sound, share in sounds) / bands.RATE / 3600
    codes = np.rint(points[kept] / QUANTUM).clip(-127, 127).astype(np.int8)
    rates = (shares / chances / hours)[kept].astype(np.float16)
    return EventBackground(centre, axes, codes, held[kept], rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK")
    frontend = EventFrontEnd.of(PretrainedFrontEnd.load())
    made, path = background(frontend, parser.parse_args().work), background_path(frontend.edition)
    np.savez_compressed(path, **asdict(made))
    print(f"{path}: {len(made.codes):,} events in {path.stat().st_size:,} bytes")
