"""Strays, hooks, drawings in another pose, and things to reject. All here are synthetic."""

from dataclasses import replace

import numpy as np
import pytest

from recognizer import Ink, InputError, Model, Recipe, UsageError, adapt, train
from recognizer.decoding.normaliser import Normaliser, Verdict
from recognizer_features.ink.dots import distances, find_dots
from recognizer_features.ink.hooks import find_hooks
from recognizer_features.ink.poses import Pose
from recognizer_features.ink.trace import Trace
from recognizer_features.ink.variation import hooked
from tests.test_ink_behaviour import SHAPES, best, corpus, draw
from tests.test_ink_strings import line

SEVEN = [[20, 20], [80, 20], [40, 120]]


def polygon(corners, seed):
    turn = np.linspace(0, 2 * np.pi, corners + 1)
    return draw([-12 * np.column_stack([np.sin(turn), np.cos(turn)])], np.random.default_rng(seed))


def answers(model, samples):
    return [each.label for each in model.recognize(samples, jobs=1)]


@pytest.fixture(scope="module")
def letters():
    labels = [*"liZT"] * 3
    return train([line(each, seed=seed + 9) for seed, each in enumerate(labels)], labels, jobs=1)


def test_distances_are_to_the_line_and_not_to_its_points():
    others = [np.array([[0.0, 0], [10, 0]]), np.array([[8.0, 7]])]
    assert distances(np.array([[4.0, 3], [6, 3]]), others).tolist() == [3, 5]


def test_dots_are_found_nearest_first_however_far_one_is():
    ink = Ink([[[9000, 0]], SEVEN, [[81, 21]], [[150, 20], [152, 21]]])
    assert find_dots(ink, 0.25, 0.12) == [3, 0]


@pytest.mark.parametrize("stray", [[[280, 320]], [[-40, 60], [-35, 66], [-42, 63]]])
def test_a_stray_changes_nothing_for_the_starter(stray):
    clean, *strayed = Model.load("pen-digits").recognize(
        [Ink([SEVEN]), Ink([stray, SEVEN]), Ink([SEVEN, stray, [[500, 0]]])]
    )
    assert [each.label for each in (clean, *strayed)] == ["7"] * 3
    assert [each.confidence for each in strayed] == pytest.approx([clean.confidence] * 2)


def test_the_dot_of_an_i_counts_and_a_stray_beside_it_does_not(letters):
    samples = [line(each) for each in "liZ"]
    strayed = [Ink([*ink.strokes, [[45, 20]]]) for ink in samples]
    assert answers(letters, samples) == answers(letters, strayed) == [*"liZ"]
    assert [letters.pose(ink).strokes for ink in strayed] == [(0,), (0, 1), (0,)]


def test_a_short_stroke_close_by_stays_in_a_dotted_class_even_if_it_fits_worse():
    ink = Ink([SEVEN, [[100, 30], [104, 36]]])

    def judge(drawings):
        return [Verdict(0, -len(each.strokes), True) for each in drawings]

    kept = [
        Normaliser(np.array([has])).poses([ink], [judge], None)[0].strokes for has in (True, False)
    ]
    assert kept == [(0, 1), (0,)]


def test_a_model_without_a_normaliser_reads_every_stroke(letters):
    ink = Ink([*line("Z").strokes, [[90, 60], [93, 61]]])
    old = replace(letters, normaliser=None)
    assert len(old.align(ink)[0].positions) != len(letters.align(ink)[0].positions)
    assert (old.pose(ink).strokes, letters.pose(ink).strokes) == ((0, 1), (0,))


def test_a_stray_in_one_take_is_not_learned():
    samples, labels = corpus("LZ", 5)
    strayed = [Ink([*samples[0].strokes, [[60, 60]]]), *samples[1:]]
    clean, other = (train(each, labels, jobs=1).recognize(samples) for each in (samples, strayed))
    assert clean == other


def test_direction_and_angle_count_by_default():
    model = train(*corpus(["right", "left", "L"], 2), jobs=1)
    (right, ell), _ = corpus(["right", "L"], 1, seed=1)
    posed = [Pose((0,), (0,)).of(right), Pose((0,), angle=np.pi).of(ell)]
    assert answers(model, posed) == ["left", None]


@pytest.mark.parametrize("shapes", [True, False])
def test_any_direction(shapes):
    model = train(*corpus("LZT=", 2), Recipe.of(any_direction=True, shapes=shapes), jobs=1)
    samples, labels = corpus("LZT=", 1, seed=1)
    backwards = [Ink([stroke[::-1] for stroke in ink.strokes[::-1]]) for ink in samples]
    assert best(model, samples) == best(model, backwards) == labels


def test_any_rotation_of_the_takes_and_of_what_is_read(tmp_path):
    rng = np.random.default_rng(0)

    def turned(samples):
        return [Pose.as_drawn(ink)._replace(angle=rng.uniform(0, 7)).of(ink) for ink in samples]

    takes, labels = corpus("LZT=", 3)
    train(turned(takes), labels, Recipe.of(any_rotation=True), jobs=1).save(tmp_path / "m")
    model, samples = Model.load(tmp_path / "m"), turned(corpus("LZT=", 3, seed=1)[0])
    assert answers(model, samples) == labels
    on_ink = [distances(p[None], samples[0].strokes) for p in model.align(samples[0])[0].positions]
    assert np.max(on_ink) < 0.5


def test_the_options_are_for_ink():
    with pytest.raises(UsageError, match="--any-rotation is for ink"):
        train([[1, 2], [2, 1]], "ab", Recipe.of(any_rotation=True))


def test_only_ink_adapts_a_model_of_ink(letters):
    for samples, labels, rejects in (([np.eye(3)], "l", []), ([], [], [np.eye(3)])):
        with pytest.raises(InputError):
            adapt(letters, samples, labels, rejects=rejects)


def test_few_takes_accept_another_hand_and_reject_other_shapes():
    model = train(*corpus("LZ+", 3), jobs=1)
    slanted = [np.array(SHAPES[label], float) @ [[0.75, 0.1], [-0.2, 1]] for label in "LZ+x="]
    samples = [draw(strokes, np.random.default_rng(0)) for strokes in slanted]
    assert answers(model, samples) == [*"LZ+", None, None]


@pytest.mark.parametrize("how", ["train", "adapt", "corrected first"])
def test_what_is_marked_to_reject_is_rejected(how):
    takes, labels = [polygon(corners, seed) for corners in (3, 24) for seed in range(3)], "tttccc"
    marked = [polygon(5, 7)]
    if how == "train":
        model = train(takes, labels, rejects=marked, jobs=1)
    else:
        model = train(takes, labels, jobs=1)
        if how == "corrected first":
            model = adapt(model, marked, "c")
            assert answers(model, marked) == ["c"]
        model = adapt(model, [], [], rejects=marked)
    assert answers(model, [*marked, polygon(5, 8)]) == [None, None]
    assert answers(model, [polygon(3, 9), polygon(24, 9)]) == ["t", "c"]
    assert answers(adapt(model, marked, ["pentagon"]), marked) == ["pentagon"]


def test_a_model_of_many_takes_learns_what_to_reject_too(tmp_path):
    model, zed = Model.load("pen-digits"), Ink([[[0, 0], [60, 0], [0, 100], [60, 100]]])
    assert answers(model, [zed]) == ["2"]
    adapt(model, [Ink([SEVEN])], "7", rejects=[zed]).save(tmp_path / "m")
    assert answers(Model.load(tmp_path / "m"), [zed, Ink([SEVEN])]) == [None, "7"]


SLASH, TICK = [[0, 100], [60, 0]], [[-25, 70], [0, 100], [60, 0]]
STROKES = {"/": [SLASH], "7": [SEVEN], "L": [[[0, 0], [0, 100], [70, 100]]]}


def taught(shapes, recipe="auto", **options):
    rng = np.random.default_rng(0)
    labels = [*shapes] * 4
    takes = [draw([np.array(s) / 5 for s in shapes[label]], rng) for label in labels]
    return train(takes, labels, recipe, jobs=1, **options)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
def test_a_hook_is_a_sharp_turn_near_an_end(scale):
    bent, square = [[0, 0], [0, 80], [8, 100]], [[0, 0], [0, 50], [50, 50]]
    strokes = [bent, [[5, 5]], square, [[20, 10], [0, 0], [0, 50], [0, 100], [10, 90]]]
    ink = Ink([scale * np.array(stroke) for stroke in strokes])
    hooks = find_hooks(ink, range(4))
    assert [hook[:3] for hook in hooks] == [(3, 1, False), (3, 3, True)]
    assert [hook.length for hook in hooks] == pytest.approx([0.22, 0.14], abs=0.03)
    (bare,) = Pose((3,), flipped=(3,), dropped=tuple(hooks)).of(ink).strokes
    np.testing.assert_allclose(bare / scale, [[0, 100], [0, 50], [0, 0]])


def test_added_hooks_leave_the_strokes_and_lean_toward_their_neighbours():
    trace = Trace.of(Ink([[[0, 0], [0, 9]], [[9, 0], [9, 9]], [[4, 4]]])).normalised()
    for seed in range(20):
        strokes = hooked(trace, np.random.default_rng(seed), 1).strokes
        assert all(map(np.allclose, (stroke[1:-1] for stroke in strokes), trace.strokes))
        assert np.sign(strokes[0][-1] - strokes[0][-2]).tolist() == [1, -1]
        assert np.sign(strokes[1][0] - strokes[1][1]).tolist() == [-1, 1]
        assert not np.ptp(strokes[2], axis=0).any()


@pytest.mark.parametrize("shapes", [True, False])
def test_a_hook_is_dropped_and_a_corner_of_the_shape_is_not(shapes):
    model = taught(STROKES, Recipe.of(shapes=shapes))
    drawings = [Ink([TICK]), Ink([SEVEN])]
    assert answers(replace(model, normaliser=None), drawings) == [None, "7"]
    assert answers(model, drawings) == ["/", "7"]
    assert [len(model.pose(ink).dropped) for ink in drawings] == [1, 0]


def test_a_hook_that_was_taught_or_marked_counts():
    drawings = [Ink([TICK]), Ink([SLASH])]
    assert answers(taught(STROKES | {"tick": [TICK]}), drawings) == ["tick", "/"]
    assert answers(taught(STROKES, rejects=drawings[:1]), drawings) == [None, "/"]


def test_strokes_too_many_count_against_a_class_until_it_is_shown_them():
    model, broken = taught(STROKES), Ink([SEVEN[:2], SEVEN[1:]])
    judge = model.classifier.prototypes
    lenient = replace(judge, most_strokes=None)  # as in a model of an earlier release
    assert (judge.score([broken]) < lenient.score([broken]) - 1).all()
    np.testing.assert_array_equal(judge.score([Ink([SEVEN])]), lenient.score([Ink([SEVEN])]))
    adapted = adapt(model, [broken, broken], ["7", "new"], jobs=1)
    assert adapted.classifier.prototypes.most_strokes.tolist() == [1, 2, 1, 2]
