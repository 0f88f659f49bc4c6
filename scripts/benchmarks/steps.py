"""The steps of training and classifying, against peers on the same features and model sizes."""

from collections.abc import Iterator
from statistics import median
from typing import Any, NamedTuple

import librosa
import numpy as np
from sklearn.cluster import KMeans

from benchmarks import hmmlearn_peer, kaldi_peer
from benchmarks.timing import HEADER, Setting, race, seconds
from recognizer import AudioFrontEnd, Quantiser, Recipe, load_corpus, load_sample
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier
from recognizer.hmm.hmm_set import HmmSet
from recognizer.modalities import speech
from recognizer.modalities.defaults import DEFAULTS
from recognizer.model.extraction import Source
from recognizer.runtime.workers import Workers, working
from recognizer.training.examples import Examples, extract_examples, fit_pipeline
from recognizer.training.job import Job
from recognizer.training.reestimation.likelihood import gather, maximise
from recognizer.training.stages import fit_classifier

STATES, MIXTURES, CODEWORDS = 8, 4, 256


class Trained(NamedTuple):
    job: Job
    examples: Examples
    classifier: Classifier

    @property
    def hmms(self) -> HmmSet:
        return self.classifier.hmms

    def iterate(self) -> HmmSet:
        return maximise(self.hmms, gather(self.job, self.hmms, self.examples.shards()))


class Digits:
    """The FSDD clips in memory: `clips` are all, and `unseen` those of the test set."""

    def __init__(self, setting: Setting) -> None:
        self._corpus = load_corpus(setting.corpora / "fsdd/train.csv")
        test = load_corpus(setting.corpora / "fsdd/test.csv")
        self.clips: list[Any] = [load_sample(c) for c in (*self._corpus.samples, *test.samples)]
        self.unseen = self.clips[len(self._corpus) :]
        self.frontend = AudioFrontEnd.build(8000)

    def trained(self, **options: Any) -> Trained:
        # Every state gets all its components, as the peers' do.
        sizes = {"states": STATES, "codebook": CODEWORDS, "frames_per_component": 1}
        recipe = Recipe.of("classic", streams=False, **sizes, **options).filled(**DEFAULTS)
        labels, targets = np.unique(self._corpus.labels, return_inverse=True)
        order, one = np.argsort(targets, kind="stable"), Workers()
        sources = [Source(self.clips[index], "", index) for index in order.tolist()]
        examples = extract_examples(sources, targets[order], "audio", self.frontend, recipe, one, 0)
        examples, pipeline = fit_pipeline(examples, self.frontend, recipe, 0)
        job = Job(recipe, tuple(labels), pipeline, one, 0)
        fitted = fit_classifier(speech.plan(recipe, self.frontend), job, examples)
        return Trained(job, examples, fitted.classifier)


def measure(setting: Setting) -> Iterator[str]:
    digits, rounds = Digits(setting), setting.rounds
    trained, frontend, clips, unseen = digits.trained, digits.frontend, digits.clips, digits.unseen
    with working(1):
        mixtures = trained(emission="gmm", mixtures=MIXTURES)
        frames = mixtures.examples.sequences.frames
        yield HEADER
        for name, model in {
            f"Baum-Welch iteration, {MIXTURES} mixtures": mixtures,
            "Iteration, one Gaussian": trained(emission="gmm", mixtures=1),
            f"Iteration, {CODEWORDS} symbols": trained(emission="discrete"),
        }.items():
            peer = hmmlearn_peer.iteration(model.hmms, model.examples)
            yield race(name, model.iterate, "hmmlearn", peer, rounds)
        kaldi = kaldi_peer.iteration(mixtures.examples, STATES, MIXTURES, setting.scratch)
        name = f"Iteration, {MIXTURES} mixtures (ours Baum-Welch, theirs Viterbi)"
        yield race(name, mixtures.iterate, "Kaldi", kaldi, rounds)

        batch = Batch.of([frontend.extract(c) for c in unseen], unseen, mixtures.job.pipeline)
        peer = hmmlearn_peer.classification(mixtures.hmms, batch.sequences)
        name = f"Classify {len(batch)} clips, {MIXTURES} mixtures"
        yield race(name, lambda: mixtures.classifier.weigh(batch), "hmmlearn", peer, rounds)

        def with_librosa(clip: Any) -> np.ndarray:
            framing: Any = {"n_fft": 256, "win_length": 200, "hop_length": 80, "n_mels": 24}
            cepstra = librosa.feature.mfcc(y=clip.samples, sr=clip.rate, n_mfcc=13, **framing)
            slopes = [librosa.feature.delta(cepstra, width=5, order=order) for order in (1, 2)]
            return np.vstack([cepstra, *slopes])

        with_librosa(clips[0])
        yield race(
            f"MFCC with deltas, {len(clips):,} clips in memory",
            lambda: [frontend.extract(clip) for clip in clips],
            "librosa",
            lambda: [with_librosa(clip) for clip in clips],
            rounds,
        )

        kmeans = KMeans(CODEWORDS, n_init=1, random_state=0)
        yield race(
            f"{CODEWORDS}-word codebook",
            lambda: Quantiser.fit(frames, CODEWORDS),
            "scikit-learn",
            lambda: kmeans.fit(frames),
            rounds,
        )
        quantiser = Quantiser.fit(frames, CODEWORDS)
        nearest = quantiser.codebooks[0][quantiser.encode(frames)[:, 0]]
        excess = np.square(frames - nearest, dtype=float).sum() / kmeans.inertia_ - 1
        yield f"\nOur codebook's distortion is {excess:+.1%} against scikit-learn's."
        yield _share_of_peak(mixtures)


def _share_of_peak(model: Trained) -> str:
    size = 2048
    square = np.ones((size, size), np.float32)
    peak = 2 * size**3 / min(seconds(lambda: square @ square) for _ in range(7))
    frames, dims = model.examples.sequences.frames.shape
    # Two products, for the scores and the statistics, of two operations a term.
    operations = 4 * frames * STATES * MIXTURES * (2 * dims + 1)
    rate = operations / median(seconds(model.iterate) for _ in range(21))
    return (
        f"The mixture pass over {frames:,} frames, with trellis and update counted as overhead, "
        f"runs at {rate / 1e9:.0f} GFLOP/s: {rate / peak:.0%} of the {peak / 1e9:.0f} GFLOP/s of "
        "a large float32 matrix product."
    )
