"""Giving an HMM its data, reading its parameters, saving it, and coming from hmmlearn."""

import copy
import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hmmlearn import hmm as peer
from scipy import stats
from scipy.special import logsumexp

from recognizer import HMM, InputError, Model, Recipe, UsageError, train
from recognizer.cli import main
from recognizer.emissions.autoregressive import AutoregressiveMixtures

START, MOVES = [0.7, 0.3], [[0.9, 0.1], [0.2, 0.8]]
GIVEN = {"means": [[0.0, 5.0], [4.0, 1.0]], "variances": [[1.0, 0.5], [0.6, 1.5]]}
LENGTHS = [30, 50] * 8
MANUAL = (Path(__file__).parent.parent / "docs/how-to/hmmlearn.md").read_text(encoding="utf-8")
TABLE = re.findall(r"^\| `([^`]*)` \| `([^`]*)` \|$", MANUAL, re.MULTILINE)
TABLE += [
    (f"model.{name}(X, lengths){part}",) * 2
    for names, parts in [
        (["score", "predict", "predict_proba", "aic", "bic"], [""]),
        (["score_samples", "decode"], ["[0]", "[1]"]),
    ]
    for name in names
    for part in parts
]


@pytest.fixture(scope="module")
def data():
    truth, rng = HMM.from_parameters(START, MOVES, **GIVEN), np.random.default_rng(0)
    X, states = map(np.concatenate, zip(*(truth.sample(n, rng) for n in LENGTHS), strict=True))
    counts = rng.poisson(np.array([[1, 9], [8, 2]])[states])
    symbols = 2 * states[:, None] + rng.integers(2, size=(len(X), 1))
    return {"X": X, "counts": counts, "symbols": symbols, "lengths": LENGTHS}


def their_gaussians(**options):
    model = peer.GaussianHMM(2, init_params="", covars_prior=0, **options)
    model.startprob_, model.transmat_, model.n_features = np.array(START), np.array(MOVES), 2
    model.means_, model.covars_ = map(np.array, GIVEN.values())
    return model


@pytest.mark.parametrize(("theirs", "ours"), TABLE)
def test_the_table_from_hmmlearn(theirs, ours, data):
    if ".fit(" in theirs:
        arguments = eval(theirs.split(".fit")[1].replace(")", ",)"), {**data})
        # hmmlearn starts at random, so it gets a few tries.
        name = theirs.split("(")[0]
        makers = (partial(getattr(peer, name), n_iter=100, random_state=seed) for seed in range(3))
        best = max(eval(theirs, {**data, name: make}).score(*arguments) for make in makers)
        assert eval(ours, {**data, "HMM": HMM}).score(*arguments) == pytest.approx(best, rel=0.01)
    else:
        expected = eval(theirs, {**data, "model": their_gaussians()})
        found = eval(ours, {**data, "model": HMM.from_parameters(START, MOVES, **GIVEN)})
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4)


def test_fit_starts_from_given_parameters_and_takes_hmmlearns_steps(data):
    theirs = their_gaussians(n_iter=2, tol=0).fit(data["X"], LENGTHS)
    ours = HMM.from_parameters(START, MOVES, **GIVEN, iterations=2).fit(data["X"], LENGTHS)
    np.testing.assert_allclose(ours.start_probabilities, theirs.startprob_, rtol=1e-4)
    np.testing.assert_allclose(ours.transition_matrix, theirs.transmat_, rtol=1e-4)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-4)
    np.testing.assert_allclose(ours.variances, theirs.covars_.diagonal(0, 1, 2), rtol=1e-4)


@pytest.mark.parametrize(
    "given",
    [
        {"means": [0, 100], "variances": [0.5, 2]},
        {"probabilities": [[0.8, 0.2, 0, 0], [0.1, 0.3, 0.6, 0]]},
    ],
)
def test_the_likelihood_of_a_given_model_never_falls(given):
    model = HMM.from_parameters(START, MOVES, **given, iterations=1)
    frames = model.sample(300, 0).frames
    scores = [model.score(frames), *(model.fit(frames).score(frames) for _ in range(4))]
    assert scores[1] > scores[0]
    assert np.diff(scores).min() > -0.01
    assert np.isfinite([stage.objective for stage in model.history]).all()


def test_every_way_of_giving_the_same_sequences_gives_the_same_model(data):
    X = data["X"][:120]
    one = HMM(2).fit([X]).means
    assert one.shape == (2, 2)
    for same in HMM(2).fit(X), HMM(2).fit(X.tolist(), [120]), HMM(2).fit(X[None]):
        np.testing.assert_array_equal(same.means, one)
    three = HMM(2).fit(iter(np.split(X, 3))).means
    np.testing.assert_array_equal(HMM(2).fit(X, lengths=[40] * 3).means, three)
    assert HMM(2).fit(data["counts"]).means.shape == (2, 2)
    for column in X[:, 0], X[:, 0].tolist(), X[:, :1].tolist():
        np.testing.assert_array_equal(HMM(2).fit(column).means, HMM(2).fit([X[:, :1]]).means)
    rows = [[0, 0, 1], [0, 1, 1]]
    table = HMM(2, emission="discrete").fit(np.array(rows)).probabilities
    np.testing.assert_array_equal(table, HMM(2).fit(rows).probabilities)


def test_what_is_ambiguous_or_would_do_nothing_is_refused(data):
    with pytest.raises(UsageError, match="may be frames or sequences"):
        HMM(2).fit(data["X"].tolist())
    with pytest.raises(UsageError, match="add up to 30, and there are 640"):
        HMM(2).fit(data["X"], [30])
    with pytest.raises(UsageError, match="must end in a final state"):
        HMM(2, end="any", duration="hsmm").fit(data["X"])
    model = HMM.from_parameters([1, 0], [[0, 1], [0, 0]], final=[0, 1], **GIVEN)
    with pytest.raises(InputError, match="no path of 30 frames"):
        model.fit(data["X"], LENGTHS)
    with pytest.raises(AttributeError, match="from_parameters"):
        model.means = np.zeros((2, 2))
    with pytest.raises(ValueError, match="read-only"):
        model.means[0] = 1
    with pytest.raises(AttributeError, match="the states have weights, means, variances"):
        _ = model.rates


@pytest.mark.parametrize("topology", ["linear", "bakis", "parallel", "ergodic"])
@pytest.mark.parametrize("end", ["final", "any"])
def test_the_ways_out_of_a_state_sum_to_1(data, topology, end):
    model = HMM(3, topology=topology, end=end, iterations=2).fit(data["X"], LENGTHS)
    exits = model.final_probabilities if end == "final" else 0
    np.testing.assert_allclose(model.transition_matrix.sum(axis=1) + exits, 1)
    assert model.start_probabilities.sum() == pytest.approx(1)
    assert np.isfinite(model.score(data["X"][:1])) == (end == "any" or topology == "ergodic")


def log_densities(model, frames):
    """(frames, states), from the readable parameters alone."""
    x, names = frames[:, None, None], model.emissions
    if "codebook_variances" in names:
        words = stats.norm.logpdf(x, model.codebook_means, model.codebook_variances**0.5)
        return logsumexp(words.sum(axis=3), axis=2, b=model.probabilities)
    if "probabilities" in names:
        return np.log(model.probabilities.T[frames[:, 0]])
    if "rates" in names:
        parts = stats.poisson.logpmf(x, model.rates).sum(axis=3)
    elif "variances" in names:
        parts = stats.norm.logpdf(x, model.means, model.variances**0.5).sum(axis=3)
    else:
        states = map(partial(map, stats.multivariate_normal), model.means, model.covariances)
        parts = np.array([[each.logpdf(frames) for each in state] for state in states])
        parts = parts.transpose(2, 0, 1)
    return logsumexp(parts, axis=2, b=model.weights)


def forward(model, frames):
    densities = np.exp(log_densities(model, frames))[:, model.node_states]
    alpha = model.start_probabilities * densities[0]
    for density in densities[1:]:
        alpha = alpha @ model.transition_matrix * density
    return np.log(alpha @ model.final_probabilities)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("X", {"mixtures": 2}),
        ("X", {"mixtures": 2, "duration": "hsmm"}),
        ("X", {"mixtures": 2, "emission": "full", "end": "any"}),
        ("X", {"emission": "semicontinuous", "codebook": 6}),
        ("counts", {"mixtures": 2, "emission": "poisson"}),
        ("symbols", {"emission": "discrete", "order": 2}),
    ],
)
def test_the_parameters_give_the_score_and_a_file_keeps_it(data, tmp_path, name, options):
    model, frames = HMM(2, iterations=2, **options).fit(data[name], LENGTHS), data[name][:12]
    assert forward(model, frames) == pytest.approx(model.score(frames), rel=1e-4)
    model.save(tmp_path / "one.hmm")
    loaded = HMM.load(tmp_path / "one.hmm")
    assert loaded.score(frames) == copy.deepcopy(model).score(frames) == model.score(frames)
    assert (loaded.end, loaded.history) == (model.end, model.history)
    resumed = loaded.fit(data[name], LENGTHS).history
    assert resumed[-1].objective[0] >= model.history[-1].objective[-1] - 1e-5


def test_an_autoregressive_state_is_its_filter_and_gain():
    lags = 0.6 ** np.arange(3) / (1 - 0.6**2)  # of x[t] = 0.6 x[t - 1] + noise of power 1
    found = AutoregressiveMixtures.flat(lags[None], 1, shrinkage=0).parameters()
    np.testing.assert_allclose(found["filters"], [[[1, -0.6, 0]]], atol=1e-6)
    np.testing.assert_allclose(found["gains"], 1, rtol=1e-6)


def test_each_kind_of_file_names_its_own_loader(tmp_path):
    HMM.from_parameters(START, MOVES, **GIVEN).save(tmp_path / "one.hmm")
    with pytest.raises(InputError, match=r"HMM\.load opens it"):
        Model.load(tmp_path / "one.hmm")
    Model.load("pen-digits").save(tmp_path / "many.hmm")
    with pytest.raises(InputError, match=r"Model\.load opens"):
        HMM.load(tmp_path / "many.hmm")


@pytest.mark.parametrize("emission", ["gmm", "full", "semicontinuous", "discrete"])
def test_a_class_is_read_in_the_units_of_the_users_frames(emission):
    rng, steps = np.random.default_rng(0), np.array([[100.0, -0.5], [160.0, 0.5]])
    samples = [rng.normal(steps[::way].repeat(40, axis=0), [6, 0.1]) for way in [1, -1] * 6]
    sizes = {"mixtures": 1} if emission in ("gmm", "full") else {"codebook": 2}
    recipe = Recipe.of(emission=emission, states=2, shrinkage=0, held_out=0, **sizes)
    model = train(samples, ["up", "down"] * 6, recipe, jobs=1)
    down = model.hmm("down")
    means = down.means if "mixtures" in sizes else down.probabilities @ down.codebook_means
    np.testing.assert_allclose(means, steps[::-1], rtol=0.05)
    if "mixtures" in sizes:
        variances = down.variances if emission == "gmm" else down.covariances.diagonal(0, 1, 2)
        np.testing.assert_allclose(variances, [[36, 0.01]] * 2, rtol=0.3)
    with pytest.raises(UsageError, match="no class 'sideways'"):
        model.hmm("sideways")


def inspected(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["inspect", *map(str, arguments), "--json"])
    assert stop.value.code == 0
    return json.loads(capsys.readouterr().out)


def test_inspect_prints_each_class_as_json(capsys):
    model, printed = Model.load("commands"), inspected(capsys, "commands")
    assert [each["label"] for each in printed["classes"]] == list(model.labels)
    assert printed["classes"][-1]["hmm"]["means"] == model.hmm("yes").means.tolist()
    assert printed["silence"]["states"] == model.recipe.silence

    assert {each["hmm"] for each in inspected(capsys, "hangul")["classes"]} == {None}
    (syllable,) = inspected(capsys, "hangul", "--label", "한")["classes"]
    chain = syllable["hmm"]
    ways_out = np.sum(chain["transition_matrix"], axis=1) + chain["final_probabilities"]
    np.testing.assert_allclose(ways_out, 1)


def test_inspect_prints_a_files_paths_as_json(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("one.json").write_text('{"strokes": [[[0, 0], [5, 0], [1, 9]]]}')
    best, _ = inspected(capsys, "pen-digits", "one.json")["paths"]
    (expected,) = Model.load("pen-digits").align("one.json", top=1)
    assert (best["label"], best["states"]) == (expected.label, expected.states.tolist())
    assert list(Path().iterdir()) == [Path("one.json")]
