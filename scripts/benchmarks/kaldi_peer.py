"""Kaldi, with one phone a word. Its programs must be on the PATH."""

import shutil
import struct
import subprocess
from pathlib import Path

from benchmarks.timing import Work
from recognizer.training.examples import Examples


def iteration(examples: Examples, states: int, mixtures: int, folder: Path) -> Work | None:
    """Train a model of our size, and return one alignment and accumulation with it."""
    if shutil.which("gmm-align-compiled") is None:
        return None

    def kaldi(command: str) -> None:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    def step() -> None:
        kaldi("gmm-align-compiled --beam=10 --retry-beam=40 model ark:graphs ark:frames ark:paths")
        kaldi("gmm-acc-stats-ali model ark:frames ark:paths statistics")

    words = len(examples.by_class())
    _write_inputs(examples, words, states, folder)
    dims = examples.sequences.frames.shape[1]
    kaldi(f"gmm-init-mono --train-feats=ark:frames topology {dims} model tree")
    kaldi("fstcompile lexicon.txt lexicon.fst")
    kaldi("compile-train-graphs tree model lexicon.fst ark:labels ark:graphs")
    kaldi("align-equal-compiled ark:graphs ark:frames ark:paths")
    kaldi("gmm-acc-stats-ali model ark:frames ark:paths statistics")
    for components in (1, 1, 1, 2, 2, mixtures, mixtures, mixtures):
        kaldi(f"gmm-est --power=0 --mix-up={words * states * components} model statistics model")
        step()
    return step


def _write_inputs(examples: Examples, words: int, states: int, folder: Path) -> None:
    phones = range(1, words + 1)
    chain = "".join(
        f"<State> {s} <PdfClass> {s} <Transition> {s} 0.75 <Transition> {s + 1} 0.25 </State>\n"
        for s in range(states)
    )
    (folder / "topology").write_text(
        f"<Topology> <TopologyEntry> <ForPhones> {' '.join(map(str, phones))} </ForPhones>\n"
        f"{chain}<State> {states} </State> </TopologyEntry> </Topology>\n"
    )
    (folder / "lexicon.txt").write_text("".join(f"0 0 {p} {p}\n" for p in phones) + "0\n")
    labels = (f"u{number:05} {target + 1}\n" for number, target in enumerate(examples.targets))
    (folder / "labels").write_text("".join(labels))
    with (folder / "frames").open("wb") as archive:
        for number, frames in enumerate(examples.sequences):
            shape = struct.pack("<bibi", 4, len(frames), 4, frames.shape[1])
            archive.write(f"u{number:05} \0BFM ".encode() + shape + frames.tobytes())
