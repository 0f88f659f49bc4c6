from itertools import pairwise

import numpy as np
import pytest
from hmmlearn import hmm as peer
from hypothesis import given
from hypothesis import strategies as st

from recognizer import HMM, InputError, UsageError


def random_chain(rng, states):
    return rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), states)


@given(st.integers(0, 2**32), st.booleans())
def test_scores_paths_and_posteriors_agree_with_hmmlearn(seed, gaussian):
    rng = np.random.default_rng(seed)
    start, moves = random_chain(rng, 4)
    if gaussian:
        # Far from the origin, where float32 would cancel if the frames were not centred.
        means, variances = rng.normal(1000, 2, (4, 3)), rng.uniform(0.5, 2, (4, 3))
        ours = HMM.from_parameters(start, moves, means=means, variances=variances)
        theirs = peer.GaussianHMM(4)
        theirs.means_, theirs.covars_ = means, variances
    else:
        table = rng.dirichlet(np.ones(5), 4)
        ours = HMM.from_parameters(start, moves, probabilities=table)
        theirs = peer.CategoricalHMM(4)
        theirs.emissionprob_ = table
    theirs.startprob_, theirs.transmat_ = start, moves
    frames = ours.sample(40, seed).frames
    frames = frames.astype(np.float32).astype(float) if gaussian else frames
    column = frames.reshape(40, -1)

    assert ours.score(frames) == pytest.approx(theirs.score(column), rel=1e-5)
    assert ours.decode(frames).log_probability == pytest.approx(theirs.decode(column)[0], rel=1e-5)
    posteriors = theirs.predict_proba(column)
    np.testing.assert_allclose(ours.posteriors(frames), posteriors, atol=1e-4)
    chosen = posteriors[range(40), ours.decode(frames, "posterior").states]
    np.testing.assert_allclose(chosen, posteriors.max(axis=1), atol=1e-4)


@pytest.mark.parametrize("training", ["baum-welch", "segmental"])
@pytest.mark.parametrize("init", ["segments", "uniform"])
def test_parameters_are_recovered_from_sampled_data(training, init):
    moves = [[0.8, 0.2, 0], [0, 0.7, 0.3], [0, 0, 0.9]]
    means, variances = [[0, 5], [4, 1], [-3, -2]], [[1, 0.5], [0.4, 1], [1.5, 1]]
    truth = HMM.from_parameters(
        [1, 0, 0], moves, final=[0, 0, 0.1], means=means, variances=variances
    )
    data = [truth.sample(seed=seed).frames for seed in range(400)]
    model = HMM(3, training=training, init=init).fit(data)
    np.testing.assert_allclose(model.transition_matrix, moves, atol=0.03)
    np.testing.assert_allclose(model.hmms.emissions.means[:, 0], means, atol=0.1)
    np.testing.assert_allclose(model.hmms.emissions.variances[:, 0], variances, rtol=0.15)
    assert model.history[0].converged


def test_an_ergodic_chain_is_recovered_from_one_long_sequence():
    moves = np.array([[0.9, 0.1], [0.3, 0.7]])
    truth = HMM.from_parameters([0.5, 0.5], moves, means=[0, 4], variances=[1, 1])
    model = HMM(2, topology="ergodic").fit([truth.sample(4000, 0).frames])
    order = model.hmms.emissions.means[:, 0, 0].argsort()
    np.testing.assert_allclose(model.transition_matrix[np.ix_(order, order)], moves, atol=0.03)


def test_splitting_recovers_a_mixture():
    rng = np.random.default_rng(0)
    data = np.where(rng.random((50, 60, 1)) < 0.25, -4, 3) + rng.normal(size=(50, 60, 1))
    bank = HMM(1, mixtures=2).fit(data).hmms.emissions
    order = bank.means[0, :, 0].argsort()
    np.testing.assert_allclose(bank.means[0, order, 0], [-4, 3], atol=0.15)
    np.testing.assert_allclose(bank.weights[0, order], [0.25, 0.75], atol=0.03)


@given(
    st.integers(0, 2**32),
    st.sampled_from(["baum-welch", "segmental"]),
    st.sampled_from(["linear", "bakis", "ergodic"]),
    st.sampled_from(["segments", "uniform", "random"]),
    st.sampled_from([0.0, 5.0]),
    st.booleans(),
)
def test_the_objective_never_falls(seed, training, topology, init, shrinkage, symbols):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(2, 25, 6)
    data = [rng.integers(5, size=n) if symbols else rng.normal(size=(n, 2)) for n in lengths]
    options = {} if symbols else {"mixtures": 2, "frames_per_component": 2, "variance_floor": 0.01}
    options |= {"training": training, "topology": topology, "init": init, "shrinkage": shrinkage}
    model = HMM(4, iterations=12, tolerance=0, **options).fit(data)
    steps = [after - before for s in model.history for before, after in pairwise(s.objective)]
    assert steps
    assert min(steps) > -1e-5


def test_a_stage_that_runs_out_of_iterations_says_so():
    data = np.random.default_rng(0).normal(size=(5, 40, 2))
    (stage,) = HMM(4, iterations=2, init="flat").fit(data).history
    assert (len(stage.objective), stage.converged) == (2, False)


def test_a_path_runs_left_to_right_and_ends_in_the_final_state():
    states = HMM(2).fit([[0, 0, 1, 1]]).decode([1, 1, 0, 0]).states
    assert (states[0], states[-1]) == (0, 1)
    assert (np.diff(states) >= 0).all()


def test_symbols_that_training_never_saw_have_a_finite_score():
    model = HMM(2).fit([[0, 0, 2, 2]])
    assert -np.inf < model.score([0, 7, 2]) < model.score([0, 0, 2])
    assert np.isfinite(model.score([0, 1, 2]))


def test_impossible_requests_name_their_cause():
    model = HMM(3, end="final").fit([[0, 1, 2]])
    assert model.score([0]) == -np.inf
    with pytest.raises(InputError, match="no path of 1 frames"):
        model.decode([0])
    with pytest.raises(UsageError, match="no path of 2 frames"):
        model.sample(2)
    with pytest.raises(UsageError, match="call fit"):
        HMM(3).score([0])
    with pytest.raises(UsageError, match="sum to 1"):
        HMM.from_parameters([1], [[0.5]], probabilities=[[1]])
