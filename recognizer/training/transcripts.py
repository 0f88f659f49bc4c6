"""Learning words from transcribed strings, in which nobody has marked where a word begins.

Plain models of the words are joined as each transcript says, and trained together on the whole
strings (embedded Baum-Welch). Their best paths then cut out the words, which size and start the
real models and serve every stage that needs lone words. Likelihood is still trained on strings.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.corpus.samples import excerpts
from recognizer.errors import InputError
from recognizer.hmm.hmm_set import HmmSet
from recognizer.model.extraction import Source
from recognizer.model.history import Stage
from recognizer.model.online_scorer import streaming_frontend
from recognizer.training.examples import Examples, Shard, comparable
from recognizer.training.holdout import hold_out
from recognizer.training.job import Job, Trained
from recognizer.training.reestimation.likelihood import iterate
from recognizer.training.start.lexicon import Lexicon

# Frames times words of one string. Forward-backward keeps a number for every arc at every frame.
MOST_CELLS = 1_000_000
# From equal cuts, the words have far to move.
_ITERATIONS = 8
# Of pause that is kept on each side of a word, as the decoder does.
_MARGIN_SECONDS = 0.1

String = tuple[int, ...]  # the classes that are said


def hold_out_strings(
    strings: Sequence[String], speakers: Sequence[str | None], share: float, seed: int
) -> np.ndarray:
    """Which strings (strings,) to set aside. Every word is left at least one example."""
    held = hold_out(np.zeros(len(strings), int), speakers, share, seed)
    taught = {word for index in np.flatnonzero(~held).tolist() for word in strings[index]}
    for index in np.flatnonzero(held).tolist():
        held[index] = taught.issuperset(strings[index])
        taught.update(strings[index])
    return held


def cut_into_words(
    job: Job, lexicon: Lexicon, whole: Examples, strings: Sequence[String], kept: int
) -> tuple[Examples, int, tuple[Stage, ...]]:
    """The words of `whole`, whose targets index `strings`, and the record of finding them.

    Those of the first `kept` sources come first, and the number of the others is returned.
    """
    count, variants = len(whole.sources), whole.variants
    shards = [
        Shard(strings[whole.targets[index * variants]], whole.part(index, index + 1).sequences)
        for index in range(count)
    ]
    _check_lengths(shards, whole.sources)
    plain = _plain(job)
    start = Trained(lexicon.start(plain, whole, strings).hmms)
    placed = job.workers.hold(shards)
    trained, _ = iterate(plain, start, placed, "finding the words")
    found = list(job.workers.map(word_spans, placed, trained.hmms, on="cluster"))

    frontend = streaming_frontend(job.pipeline)
    margin = round(_MARGIN_SECONDS * frontend.frame_rate) if job.recipe.silence else 0
    words = []
    for index, (source, shard, spans) in enumerate(zip(whole.sources, shards, found, strict=True)):
        cuts = _with_margins(spans, shard.sequences.lengths, margin)
        samples = excerpts(source.sample, frontend, cuts[0])
        for place, target in enumerate(strings[whole.targets[index * variants]]):
            frames = [shard.sequences[v][slice(*cuts[v, place])] for v in range(variants)]
            own = Source(samples[place], source.name, source.fingerprint)
            within = spans[:, place] - cuts[:, place, :1]
            words.append((index >= kept, target, frames, within, own, None if place else shard))
    held, targets, frames, spans, sources, wholes = zip(
        *sorted(words, key=lambda word: word[:2]), strict=True
    )
    sequences = Sequences.pack(each for copies in frames for each in copies)
    features = comparable(sequences, sum(frontend.streams), job.pipeline.alphabet)
    repeated, joined = np.repeat(targets, variants), np.concatenate(spans)
    examples = Examples(sequences, features, repeated, joined, sources, variants, wholes)
    return examples, sum(held), trained.history


def word_spans(shard: Shard, hmms: HmmSet) -> np.ndarray:
    """(sequences, words, 2) start and stop of each word on the best path. None is empty."""
    states = hmms.decode(*shard)[1].states_of(len(shard.sequences.frames))
    places = hmms.graphs.places(shard.target)[states]
    spoken, spans = 2 * np.arange(np.size(shard.target)) + 1, []
    for path in np.split(places, shard.sequences.offsets[1:-1]):
        starts = np.searchsorted(path, spoken).clip(max=len(path) - 1)
        spans.append(np.column_stack([starts, np.searchsorted(path, spoken + 1).clip(starts + 1)]))
    return np.array(spans)


def _with_margins(spans: np.ndarray, lengths: np.ndarray, margin: int) -> np.ndarray:
    """`spans` (sequences, words, 2) widened by up to `margin` frames, but not into another word."""
    starts, stops = spans[..., 0], spans[..., 1]
    before = starts - np.column_stack([0 * lengths, stops[:, :-1]])
    after = np.column_stack([starts[:, 1:], lengths]) - stops
    return np.stack([starts - before.clip(0, margin), stops + after.clip(0, margin)], axis=2)


def _plain(job: Job) -> Job:
    recipe = replace(
        job.recipe,
        topology="linear" if job.recipe.topology == "ergodic" else job.recipe.topology,
        init="uniform",
        training="baum-welch",
        iterations=_ITERATIONS,
    )
    return replace(job, recipe=recipe)


def _check_lengths(shards: Sequence[Shard], sources: Sequence[Source]) -> None:
    problems = []
    for shard, source in zip(shards, sources, strict=True):
        frames, words = len(shard.sequences[0]), np.size(shard.target)
        if frames < words:
            problems.append(f"{source.name}: it is too short for its {words} words")
        elif frames * words > MOST_CELLS:
            problems.append(
                f"{source.name}: its {frames:,} frames times its {words} words are over the limit"
                f" of {MOST_CELLS:,}; cut it into sentences"
            )
    if problems:
        raise InputError("\n".join(problems))
