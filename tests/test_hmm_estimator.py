"""`HMM` as a scikit-learn estimator, and the cases of hmmlearn's documented examples."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hmmlearn import hmm as peer
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from recognizer import HMM, InputError, UsageError
from recognizer.api.single_fit import VARIANTS
from recognizer.storage.model_file import VERSION

NOT_FOR_SEQUENCES = {
    "check_methods_sample_order_invariance": "the order of the frames is what is modelled",
    "check_methods_subset_invariance": "a frame's state depends on its neighbours",
    "check_fit1d": "a row of numbers is a sequence",
}
START, MOVES = np.array([0.6, 0.4]), np.array([[0.85, 0.15], [0.3, 0.7]])
MEANS, MATRICES = np.array([[0.0, 3], [2, 0]]), np.array([[[1, 0.5], [0.5, 2]], [[2, -1], [-1, 1]]])
TABLE = np.array([[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]])
# The arguments of `from_parameters`, and hmmlearn's letter and attribute for each.
KINDS = {
    "gmm": {"means": MEANS, "variances": np.array([[1.0, 2], [3, 1]])},
    "spherical": {"means": MEANS, "variances": np.array([1.0, 2])},
    "full": {"means": MEANS, "covariances": MATRICES},
    "tied": {"means": MEANS, "covariances": MATRICES[0]},
    "poisson": {"rates": MEANS + 1},
    "multinomial": {"probabilities": TABLE, "trials": 6},
    "discrete": {"probabilities": TABLE},
}
THEIR_NAMES = {
    "start": ("s", "startprob_"),
    "transitions": ("t", "transmat_"),
    "means": ("m", "means_"),
    "variances": ("c", "covars_"),
    "covariances": ("c", "covars_"),
    "rates": ("l", "lambdas_"),
    "probabilities": ("e", "emissionprob_"),
}
CASINO = [1, 0], [[0.95, 0.05], [0.1, 0.9]], [[1 / 6] * 6, [0.1] * 5 + [0.5]]


def chain(kind="gmm", **options):
    return HMM.from_parameters(START, MOVES, **KINDS[kind], **options)


def their_chain(kind, fixed=()):
    given = {"start": START, "transitions": MOVES} | KINDS[kind]
    trials = given.pop("trials", None)
    letters = "".join(THEIR_NAMES[name][0] for name in given if name not in fixed)
    options = {"init_params": "", "params": letters, "n_iter": 3, "tol": -np.inf}
    if "means" in given:
        model = peer.GaussianHMM(2, kind.replace("gmm", "diag"), covars_prior=0, **options)
    elif trials:
        model = peer.MultinomialHMM(2, n_trials=trials, **options)
    else:
        model = (peer.PoissonHMM if kind == "poisson" else peer.CategoricalHMM)(2, **options)
    for name, value in given.items():
        setattr(model, THEIR_NAMES[name][1], value.copy())
    return model


def switching(states=3, length=1500, seed=0):
    moves = 0.85 * np.eye(states) + 0.15 / states
    means = 4.0 * np.arange(states)
    truth = HMM.from_parameters(np.eye(states)[0], moves, means=means, variances=[1] * states)
    return truth, truth.sample(length, seed).frames


@parametrize_with_checks([HMM(2, iterations=2)], expected_failed_checks=lambda _: NOT_FOR_SEQUENCES)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_pipelines_take_lengths_and_searches_take_any_option():
    _, X = switching(2, 400)
    scaled, lengths = StandardScaler().fit_transform(X), [150, 250]
    expected = HMM(2).fit(scaled, lengths).score(scaled, lengths)
    pipeline = make_pipeline(StandardScaler(), HMM(2))
    assert pipeline.fit(X, hmm__lengths=lengths).score(X, lengths) == pytest.approx(expected)
    assert clone(pipeline).fit(X, lengths).score(X, lengths) == pytest.approx(expected)
    grid = {"states": [1, 2], "emission": ["tied"]}
    search = GridSearchCV(HMM(), grid, cv=2, error_score="raise").fit(np.split(X, 4))
    assert search.best_params_["states"] == search.best_estimator_.states == 2
    assert repr(search.best_estimator_) == "HMM(emission='tied', states=2)"


def test_a_clone_has_what_was_asked_for_and_not_what_was_learned():
    _, X = switching(2, 300)
    model = HMM().fit(X)
    assert (model.states, model.end, model.recipe.topology) == (2, "any", "ergodic")
    assert (clone(model).states, clone(model).end) == ("auto", None)
    assert pickle.loads(pickle.dumps(model)).score(X) == model.score(X)
    given = chain(fixed=["means"])
    twin = clone(given.fit(given.sample(50, 0).frames))
    np.testing.assert_allclose(twin.transition_matrix, MOVES)
    assert twin.fixed == ["means"]


@pytest.mark.parametrize(
    ("kind", "fixed"),
    [
        (kind, fixed)
        for kind, given in KINDS.items()
        for fixed in [(), ("start",), ("transitions",), *((n,) for n in given if n != "trials")]
        if fixed != ("means",)  # hmmlearn then loses its variances
    ],
)
def test_each_density_takes_hmmlearns_steps_around_what_is_fixed(kind, fixed):
    ours, lengths = chain(kind, fixed=fixed, iterations=3, tolerance=0), [70, 30, 100]
    X = ours.sample(200, 1).frames.reshape(200, -1)
    X = X if "means" in KINDS[kind] else X.astype(int)
    theirs = their_chain(kind, fixed).fit(X, lengths)
    ours.fit(X, lengths)
    assert ours.score(X, lengths) == pytest.approx(theirs.score(X, lengths), rel=1e-9)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)
    counts = theirs._get_n_fit_scalars_per_param()
    assert ours.free_parameters == sum(counts[letter] for letter in theirs.params)


@pytest.mark.parametrize("kind", ["gmm", "spherical", "full", "tied"])
def test_spreads_are_taken_about_fixed_means(kind):
    model = chain(kind, fixed=["means"], iterations=1)
    X = model.sample(100, 0).frames + 0.5
    shares, offsets = model.predict_proba(X).T, X - MEANS[:, None]
    sums, frames = np.einsum("sf,sfi,sfj->sij", shares, offsets, offsets), shares.sum(axis=1)
    full = sums / frames[:, None, None]
    diagonal = full.diagonal(0, 1, 2)
    expected = {
        "gmm": diagonal,
        "spherical": diagonal.mean(axis=1)[:, None] * [1, 1],
        "full": full,
        "tied": [sums.sum(axis=0) / 100] * 2,
    }
    *_, found = model.fit(X).parameters.emissions.values()
    np.testing.assert_allclose(found, expected[kind])
    np.testing.assert_allclose(model.means, MEANS, atol=1e-12)


@pytest.mark.parametrize("emission", VARIANTS)
def test_the_narrower_densities_are_learned_drawn_from_and_stored(emission, tmp_path):
    truth = chain(emission)
    X = truth.sample(1500, 0).frames
    model = HMM(2, emission=emission).fit(X)
    assert 0 < model.score(X) - truth.score(X) < 15
    assert model.free_parameters == truth.free_parameters
    mixed = HMM(2, emission=emission, mixtures=2, iterations=8).fit(X)
    assert np.count_nonzero(mixed.weights) == 4
    assert min(np.diff(stage.objective).min() for stage in mixed.history) > -1e-9
    model.save(tmp_path / "one.hmm")
    assert HMM.load(tmp_path / "one.hmm").fit(X).free_parameters == truth.free_parameters

    kept = Path(__file__).parent / f"storage/formats/{VERSION}/single-{emission}.model"
    expected = json.loads(kept.with_suffix(".json").read_text())
    assert HMM.load(kept).score(expected["frames"]) == pytest.approx(expected["score"])


def test_given_mixtures_and_uneven_trials_score_as_scipy_says():
    given = {"weights": [[0.3, 0.7]], "means": [[0, 4]], "variances": [[1, 4]]}
    model = HMM.from_parameters([1], [[1]], **given, fixed="weights")
    assert model.score([1.0]) == pytest.approx(
        np.log(stats.norm.pdf(1, [0, 4], [1, 2]) @ [0.3, 0.7])
    )
    assert model.fit(model.sample(99, 0).frames).weights.tolist() == given["weights"]
    counts = np.array([[3, 0, 1], [0, 0, 0], [5, 20, 2]])
    expected = sum(stats.multinomial.logpmf(row, row.sum(), TABLE[0]) for row in counts[::2])
    model = HMM.from_parameters([1], [[1]], probabilities=TABLE[:1], trials=4)
    assert model.score(counts) == pytest.approx(expected)


def test_one_long_series_is_not_forced_from_left_to_right():
    truth, X = switching()
    for model in HMM(3), HMM():
        assert model.fit(X).score(X) > truth.score(X)
        assert model.states == 3


@pytest.mark.parametrize("states", [2, 3, 6, "auto"])
def test_takes_of_one_thing_run_left_to_right_and_short_walks_do_not(states):
    rng, truth = np.random.default_rng(0), switching()[0]
    # Each take has an offset of its own, as a speaker has.
    takes = [
        rng.normal(np.linspace([0, 5], [5, 0], length) + rng.normal(size=2))
        for length in rng.integers(15, 30, 20)
    ]
    walks = [truth.sample(25, rng).frames for _ in range(20)]
    found = [HMM(states, iterations=1).fit(each).recipe.topology for each in (takes, walks)]
    assert found == ["linear", "ergodic"]


@pytest.mark.parametrize(("length", "last"), [(15, 1), (40, 1), (10, 0.8)])
def test_sequences_that_stop_midway_are_not_forced_to_the_last_state(length, last):
    stay = min(last, 0.9)
    moves = stay * np.eye(4) + (1 - stay) * np.roll(np.eye(4), 1, axis=1)
    moves[3] = 1 - last, 0, 0, last
    truth = HMM.from_parameters([1, 0, 0, 0], moves, means=[0, 4, 8, 12], variances=[1] * 4)
    rng = np.random.default_rng(2)
    walks = [truth.sample(length, rng).frames for _ in range(40)]
    assert HMM(4).fit(walks).score(walks) > truth.score(walks)


def test_a_part_of_one_short_series_stays_in_its_state():
    X = np.random.default_rng(0).normal(np.repeat([0.0, 5, 10], 30))
    assert len({*HMM(3).fit(X).predict(X[:20])}) == 1


def test_a_left_right_start_survives_a_long_last_state():
    rng = np.random.default_rng(0)
    stays = np.column_stack([rng.geometric(0.1, (40, 3)), np.full(40, 70)])
    takes = [rng.normal(np.repeat([0.0, 4, 8, 12], own)) for own in stays]
    model = HMM(4, topology="linear").fit(takes)
    assert model.means[:, 0] == pytest.approx([0, 4, 8, 12], abs=0.2)


@pytest.mark.parametrize(
    ("emission", "wide"), [("gmm", 100), ("spherical", 100), ("full", 100), ("tied", 1)]
)
def test_a_quiet_state_far_from_a_loud_one_keeps_its_own_variance(emission, wide):
    truth = HMM.from_parameters(START, MOVES, means=[0, 1000], variances=[1, wide**2])
    X = truth.sample(600, 0).frames
    assert HMM(2, emission=emission).fit(X).score(X) > truth.score(X)


def test_a_broad_state_does_not_take_the_place_of_narrow_ones():
    moves = 0.9 * np.eye(3) + 0.1 / 3
    truth = HMM.from_parameters([1 / 3] * 3, moves, rates=[0.1, 3, 100])
    X = truth.sample(1000, 1).frames
    assert HMM(3, emission="poisson").fit(X).score(X) > truth.score(X)


def test_mixtures_whose_components_interleave_are_found():
    given = {
        "weights": np.full((2, 2), 0.5),
        "means": [[0, 8], [4, 12]],
        "variances": np.ones((2, 2)),
    }
    truth = HMM.from_parameters([0.5, 0.5], 0.9 * np.eye(2) + 0.05, **given)
    X = truth.sample(2000, 0).frames
    assert HMM(2, mixtures=2).fit(X).score(X) > truth.score(X)


def test_the_casino_is_found_on_19_of_20_seeds():
    truth, found = HMM.from_parameters(*CASINO[:2], probabilities=CASINO[2]), 0
    for seed in range(100, 120):
        rolls = truth.sample(5000, seed).frames
        found += HMM(2, seed=seed).fit(rolls).score(rolls) >= truth.score(rolls)
    assert found >= 19


def test_a_rare_state_of_a_long_series_is_found():
    rng = np.random.default_rng(0)
    levels = np.repeat(rng.choice([0.0, 4.0], 3000), 20)
    levels[31_700:31_900] = 12
    assert np.sort(HMM(3).fit(rng.normal(levels)).means[:, 0]) == pytest.approx([0, 4, 12], abs=0.2)


def test_restarts_keep_the_best_whatever_the_jobs():
    _, X = switching(5, 300)
    models = [HMM(5, init="random", iterations=5, seed=seed) for seed in range(4)]
    one, many, spread = (
        np.array([model.set_params(restarts=count, jobs=jobs).fit(X).score(X) for model in models])
        for count, jobs in [(1, 1), (6, 1), (6, 2)]
    )
    assert (many == spread).all() and (many >= one).all()
    assert (many - one).max() > 1


@pytest.mark.parametrize("kind", ["gmm", "full", "discrete"])
def test_a_sequence_may_be_longer_than_a_files(kind):
    truth, theirs = chain(kind), their_chain(kind)
    X = truth.sample(210_000, 0).frames
    column = X.reshape(len(X), -1)
    theirs.implementation = "scaling"
    assert truth.score(X) == pytest.approx(theirs.score(column), rel=1e-10)
    assert truth.decode(X).log_probability == pytest.approx(theirs.decode(column)[0], rel=1e-10)
    lengths = [9000] * 20 + [30_000]
    np.testing.assert_allclose(
        truth.predict_proba(X, lengths), theirs.predict_proba(column, lengths), atol=1e-9
    )
    assert HMM(2, emission=kind).fit(X).score(X) > truth.score(X) - 1


def test_a_npy_file_may_be_as_long_as_an_array(tmp_path):
    X, path = chain().sample(120_000, 0).frames, tmp_path / "long.npy"
    np.save(path, X)
    assert chain().score(path) == chain().score([str(path)]) == chain().score(X)
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(InputError, match=r"long\.npy: the \.npy file is damaged"):
        chain().score(path)


class Table:
    """As much of a data frame as is read."""

    def __init__(self, **columns):
        self.columns = columns

    def __array__(self, dtype=None, copy=None):
        return np.column_stack([*self.columns.values()])


@pytest.mark.parametrize("lengths", [None, [50, 250]])
def test_the_columns_of_a_data_frame_go_by_their_titles(lengths):
    X = chain().sample(300, 0).frames
    a, b = X.T
    model = HMM(2).fit(Table(a=a, b=b), lengths)
    assert model.score(Table(b=b, a=a)) == model.score([Table(b=b, a=a)]) == model.score(X)
    with pytest.raises(InputError, match="the columns are a, c"):
        model.score(Table(a=a, c=b))
    with pytest.raises(InputError, match="only numbers"):
        model.score(Table(a=a, b=np.full(300, "x", object)))


def test_masked_values_are_not_read_as_data():
    with pytest.raises(InputError, match="masked"):
        chain().score(np.ma.masked_equal(MEANS, 3))


def test_a_bad_frame_far_into_a_sequence_is_named():
    X = np.zeros((150_000, 2))
    X[100_004] = np.nan
    with pytest.raises(InputError, match="after frame 100,000: frame 5 holds a NaN"):
        chain().score(X)


def test_draws_are_fresh_unless_seeded():
    model = chain()
    assert (model.sample(5).frames != model.sample(5).frames).all()
    assert (model.sample(5, 3).frames == model.sample(5, 3).frames).all()
    states = model.sample(20_000, np.random.RandomState(0)).states
    assert states[1:][states[:-1] == 0].mean() == pytest.approx(MOVES[0, 1], abs=0.01)
    for length in (-1, 0, 2.5):
        with pytest.raises(UsageError, match="whole number above 0"):
            model.sample(length)


@pytest.mark.parametrize(
    ("start", "moves", "final", "expected"),
    [
        ([1, 0], [[0, 1], [1, 0]], None, [0.5, 0.5]),
        ([0.2, 0.8], np.eye(2), None, [0.2, 0.8]),
        ([1, 0], [[0.5, 0.5], [0, 0]], [0, 1], [0, 1]),
    ],
)
def test_periodic_and_divided_chains_settle_too(start, moves, final, expected):
    model = HMM.from_parameters(start, moves, final=final, rates=[1, 2])
    assert model.stationary_distribution == pytest.approx(expected)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: HMM(2, n_iter=5), "no option 'n_iter'"),
        (lambda: HMM(2, emission="round"), "spherical, tied, multinomial, not 'round'"),
        (lambda: HMM("mixture", emission="multinomial"), "bic or held-out"),
        (lambda: HMM(2, restarts=0), "restarts must be"),
        (lambda: HMM(2, fixed=["means"]), "from_parameters"),
        (lambda: chain(fixed=["rates"]), "the model has start, transitions, weights, means"),
        (lambda: chain().set_params(states=3), "states cannot be set"),
        (lambda: chain().set_params(emission="spherical"), "emission cannot be set"),
        (lambda: HMM.from_parameters(START, MOVES, rates=[1, 2, 3]), "must begin with"),
        (lambda: HMM.from_parameters(START, MOVES, means=MEANS, covariances=MOVES), "symmetric"),
    ],
)
def test_what_would_be_ignored_is_refused(make, message):
    with pytest.raises(UsageError, match=message):
        make().fit(MEANS)


def test_the_example_of_sampling_and_decoding():
    """Four places in a plane, with no moves between opposite ones; the size is chosen held out."""
    ring = np.roll(np.eye(4), 1, axis=1)
    moves, places = 0.6 * np.eye(4) + 0.2 * (ring + ring.T), [[0, 0], [0, 9], [9, 9], [9, 0]]
    truth = HMM.from_parameters([0.25] * 4, moves, means=places, covariances=[np.eye(2)] * 4)
    X, states = truth.sample(1200, 0)
    fits = (HMM(count, emission="full").fit(X[:600]) for count in (3, 4, 5))
    best = max(fits, key=lambda model: model.score(X[600:]))
    assert len({*zip(states, best.predict(X), strict=True)}) == best.states == 4


def test_the_examples_of_choosing_the_number_of_states():
    """By AIC and BIC, and by a marginal likelihood where hmmlearn has its variational bound."""
    moves = np.random.default_rng(0).dirichlet([4] * 4, 4)
    truth = HMM.from_parameters(moves[0], moves, means=[-3, 0, 3, 6], variances=[0.3] * 4)
    X = truth.sample(1000, 0).frames
    fits = [HMM(count).fit(X) for count in (3, 4, 6)]
    for criterion in HMM.aic, HMM.bic:
        assert np.argmin([criterion(model, X) for model in fits]) == 1
    assert HMM("mixture", iterations=0).fit(X).states == 4


def test_the_example_of_yearly_counts():
    """A century of invented counts, in place of the earthquakes."""
    counts = HMM.from_parameters(START, MOVES, rates=[14, 28]).sample(107, 0).frames.astype(int)
    fits = (peer.PoissonHMM(2, n_iter=100, random_state=seed).fit(counts) for seed in range(5))
    theirs = max(fits, key=lambda model: model.score(counts))
    ours = HMM(2, emission="poisson").fit(counts)
    assert np.sort(ours.rates[:, 0]) == pytest.approx(np.sort(theirs.lambdas_[:, 0]), rel=0.02)


def test_the_example_of_topics_in_a_conversation():
    """Bags of words. The one conversation is repeated, and still goes back and forth."""
    topics = np.array([0, 0, 0, 1, 1, 1, 0, 0, 1, 1])
    bags = np.tile(np.array([[4, 1, 0], [0, 1, 4]])[topics], (5, 1))
    found = HMM(2, emission="multinomial").fit(bags, [10] * 5).predict(bags)
    assert (found != found[0]).tolist() == np.tile(topics, 5).tolist()


def test_the_tutorials_left_right_model_keeps_its_zeros():
    moves = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    X = np.random.default_rng(0).normal(np.tile(np.repeat([0, 4, 8], 6), 10))
    model = HMM.from_parameters([1, 0, 0], moves, means=[1, 4, 7], variances=[4] * 3)
    assert ((model.fit(X, [18] * 10).transition_matrix > 0) == (moves > 0)).all()
    assert model.means[:, 0] == pytest.approx([0, 4, 8], abs=0.4)
