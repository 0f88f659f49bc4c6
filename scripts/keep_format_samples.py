"""Add small models of the present format version to the tests, with the answers that they give.

Between them they hold every stored type. Their data is synthetic. None is ever replaced: the
point is that later releases still read these very bytes.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from measurements.synthetic_sounds import synthetic_sound

from recognizer import HMM, Corpus, Model, Recipe, load_corpus, train
from recognizer.api.single_fit import VARIANTS
from recognizer.demo import synthetic_ink, synthetic_speech, write_ink, write_speech
from recognizer.hangul.synthesis import synthetic_syllables
from recognizer.storage.model_file import VERSION

FOLDER = Path(__file__).parent.parent / f"tests/storage/formats/{VERSION}"
SMALL = {"states": 4, "rate": 8000, "copies": 1}
SPEECH: dict[str, dict[str, Any]] = {
    "discrete": {"emission": "discrete", "codebook": 8, "features": "lpc", "duration": "hsmm"},
    "hybrid": {"emission": "hybrid", "duration": "rescore"},
    "autoregressive": {"emission": "autoregressive"},
    "conditional": {"emission": "conditional"},
    "partitioned": {"emission": "partitioned"},
    "semicontinuous": {"emission": "semicontinuous", "codebook": 8, "order": 2},
}


def two_classes(corpus: Corpus) -> Corpus:
    kept = sorted(set(corpus.labels))[:2]
    return corpus.subset(i for i, label in enumerate(corpus.labels) if label in kept)


def keep(name: str, model: Model, sample: Path) -> None:
    model.save(FOLDER / f"{name}.hmm")
    (answer,) = model.recognize([sample])
    expected = {
        "sample": sample.relative_to(FOLDER).as_posix(),
        "alternatives": answer.alternatives,
    }
    (ranking,) = model.rank([sample])
    assert not isinstance(ranking, Exception)
    expected["log_posteriors"] = np.log(ranking.posteriors[:2] + 1e-300).tolist()
    (FOLDER / f"{name}.json").write_text(json.dumps(expected) + "\n")


def keep_single_densities() -> None:
    """Those that no recogniser has."""
    frames = np.array([[1, 7], [0, 9], [2, 9], [9, 2], [7, 0], [8, 3]], float)
    for emission in VARIANTS:
        model = HMM(2, emission=emission).fit(frames)
        model.save(FOLDER / f"single-{emission}.model")
        expected = {"frames": frames.tolist(), "score": model.score(frames)}
        (FOLDER / f"single-{emission}.json").write_text(json.dumps(expected) + "\n")


def main() -> None:
    FOLDER.mkdir(parents=True)
    speech = two_classes(synthetic_speech(3, 1))
    write_speech(synthetic_speech(1, 1, seed=1).subset([0]), FOLDER / "speech")
    clip = Path(load_corpus(FOLDER / "speech").sources[0])
    for name, options in SPEECH.items():
        recipe = Recipe.of(**SMALL | options)
        keep(name, train(speech.samples, speech.labels, recipe), clip)

    rejects = synthetic_speech(1, 1, seed=2).samples[:1]
    keep("pretrained", train(speech.samples, speech.labels, rejects=rejects), clip)

    pops = [synthetic_sound("pop", 0, take) for take in range(2)]
    keep("sounds", train([*speech.samples, *pops], [*speech.labels, "pop", "pop"]), clip)

    ink = two_classes(synthetic_ink(3, 1))
    drawing = write_ink(synthetic_ink(1, 1, seed=1).subset([0]), FOLDER / "drawing.jsonl")
    keep("ink", train(ink.samples, ink.labels, Recipe.of(emission="full", states=4)), drawing)

    syllables = synthetic_syllables(20, seed=0)
    syllable = write_ink(synthetic_syllables(1, seed=1), FOLDER / "syllable.jsonl")
    recipe = Recipe.of(units="hangul", mixtures=1, iterations=1, refine="none")
    keep("hangul", train(syllables.samples, syllables.labels, recipe), syllable)

    (lexicon := FOLDER / "lexicon.txt").write_text("rise low high\nfall high low\nfall high\n")
    counts = [np.array([[1], [0], [9], [7]]), np.array([[8], [9], [0], [2]])]
    np.save(FOLDER / "counts.npy", np.array([[0], [2], [6], [5], [8]]))
    recipe = Recipe.of(emission="poisson", units=str(lexicon), states=1)
    keep("lexicon", train(counts, ["rise", "fall"], recipe), FOLDER / "counts.npy")

    single, frames = HMM(2).fit([each.astype(float) for each in counts]), [[0.5], [8.0], [7.5]]
    single.save(FOLDER / "single.model")
    expected = {"frames": frames, "score": float(single.score(np.array(frames)))}
    (FOLDER / "single.json").write_text(json.dumps(expected) + "\n")
    keep_single_densities()


if __name__ == "__main__":
    main()
