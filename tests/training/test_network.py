from dataclasses import replace

import numpy as np
import pytest

from recognizer.emissions.network import Context, Network
from recognizer.training.networks.backprop import Learner, orthogonalisers
from recognizer.training.networks.minibatches import NO_WORD, AlignedExamples
from recognizer.training.networks.trainer import Trainer, cross_entropy


def two_orders(rng, count=24):
    """Two classes of the same two sounds, in opposite orders, between silences."""
    classes = np.append(np.arange(count) % 2, NO_WORD)
    paths = [np.repeat([4, 2 * c, 2 * c + 1, 4], rng.integers(5, 12, 4)) for c in classes[:-1]]
    paths.append(np.full(9, 4))
    targets, spoken = np.concatenate(paths), [path != 4 for path in paths]
    sounds = np.repeat(np.eye(3)[[0, 1, 1, 0, 2]], 4, axis=1)
    return AlignedExamples(
        inputs=(2 * sounds[targets] + rng.normal(0, 0.3, (len(targets), 12))).astype(np.float16),
        lengths=np.array([len(path) for path in paths]),
        targets=targets,
        spans=np.array([(each.argmax(), len(each) - each[::-1].argmax()) for each in spoken]),
        classes=classes,
        members=np.array([[1, 0], [1, 0], [0, 1], [0, 1], [0, 0]], np.float32),
        spectral=True,
    )


def test_taps_stay_inside_their_sequence():
    taps, lengths = Context(4, stride=2).taps(np.array([3, 1]))
    assert taps.tolist() == [[0, 0, 1, 2], [1, 2, 2, 2], [3, 3, 3, 3]]
    assert lengths.tolist() == [2, 1]


@pytest.mark.parametrize("stride", [1, 2, 4])
def test_gradients_agree_with_finite_differences(stride):
    rng = np.random.default_rng(stride)
    examples = two_orders(rng)
    (batch,) = examples.minibatches(np.array([[0, 1, 24, 3]]), stride, rng)
    np.testing.assert_allclose(batch.targets.sum(axis=1), 1, 1e-5)
    learner = Learner(Network.random(stride, 12, 6, 5, rng), np.float64)
    for parameter in learner.parameters:
        parameter += rng.normal(0, 0.2, parameter.shape)

    def loss():
        logits = learner.forward(batch.inputs.astype(float), batch.lengths)
        return cross_entropy(logits, batch, examples.members)

    gradients = learner.backward(loss()[1])
    for parameter, gradient in zip(learner.parameters, gradients, strict=True):
        nudge = rng.normal(0, 1e-7, parameter.shape)
        parameter += nudge
        above = loss()[0]
        parameter -= 2 * nudge
        below = loss()[0]
        parameter += nudge
        assert (above - below) / 2 == pytest.approx(np.vdot(gradient, nudge), rel=1e-4)


def test_orthogonalising_applies_the_quintic_to_each_singular_value():
    rng = np.random.default_rng(0)
    sizes = {24: 1.0, 8: 1e-4, 3: 50.0}  # tall, square and wide
    matrices = [rng.normal(0, size, (rows, 8)).astype(np.float32) for rows, size in sizes.items()]
    for matrix, factor in zip(matrices, orthogonalisers(matrices), strict=True):
        left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
        for _ in range(3):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        np.testing.assert_allclose(matrix @ factor, left * values @ right, atol=1e-3)
    assert np.isfinite(orthogonalisers([np.zeros((4, 2), np.float32)])).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_minibatch_blends_its_inputs_and_its_targets_alike(seed):
    rng = np.random.default_rng(seed)
    examples = two_orders(rng)
    spelled_out = np.eye(5, dtype=np.float16)[examples.targets]
    examples = replace(examples, inputs=spelled_out, spectral=False)
    *_, batch = examples.minibatches(rng.permutation(24).reshape(3, 8), 1, rng)
    spoken = batch.targets @ examples.members
    for classes, own in zip(batch.classes, np.split(spoken, batch.lengths.cumsum()), strict=False):
        assert (own <= classes + 1e-6).all()
    # Only a masked frame, or one blended with a masked frame, falls short of its target.
    assert (batch.inputs <= batch.targets + 1e-6).all()
    whole = np.isclose(batch.inputs, batch.targets, atol=1e-6).all(axis=1)
    assert 0.6 < whole.mean() < 1 and (batch.targets[whole].max(axis=1) < 0.99).any()


def test_the_stored_network_computes_what_was_trained():
    rng = np.random.default_rng(0)
    examples = two_orders(rng)
    learner = Learner(Network.random(4, 12, 8, 5, rng))
    learner.output += rng.normal(size=(8, 5)).astype(np.float16)
    learner.shifts += 0.3
    inputs = examples.inputs.astype(np.float32)
    expected = learner.forward(inputs, examples.lengths)
    network = learner.network()
    np.testing.assert_allclose(network.logits(inputs, examples.lengths), expected, atol=1e-3)
    alone = network.logits(inputs[: examples.lengths[0]], examples.lengths[:1])
    np.testing.assert_allclose(alone, expected[: len(alone)], atol=1e-3)


def test_a_network_learns_states_that_only_context_tells_apart():
    rng = np.random.default_rng(0)
    trainer = Trainer(Network.random(1, 12, 16, 5, rng), two_orders(rng), 80, 0.02, rng)
    trainer.take(range(80))
    unseen = two_orders(rng)
    logits = trainer.learner.network().logits(unseen.inputs.astype(np.float32), unseen.lengths)
    assert (logits.argmax(axis=1) == unseen.targets).mean() > 0.9
