import numpy as np

from recognizer.training.start.styles import find_styles


def test_styles_follow_the_course_of_a_sample_and_not_its_length():
    rng = np.random.default_rng(0)
    ends = [(0, 1), (1, 0), (0.5, 0.5)]  # all with the same mean
    truth = rng.permutation([0] * 12 + [1] * 7 + [2] * 3)
    sequences = [np.linspace(*ends[style], rng.integers(5, 60))[:, None] for style in truth]
    noisy = [frames + rng.normal(0, 0.03, frames.shape) for frames in sequences]
    assert find_styles(noisy, 3).tolist() == truth.tolist()


def test_there_are_no_more_styles_than_different_samples():
    same, other = np.ones((4, 2), np.float32), np.zeros((1, 2), np.float32)
    assert find_styles([other, same, same], 8).tolist() == [1, 0, 0]
    assert find_styles([other, same, same], 1).tolist() == [0, 0, 0]
    assert find_styles([same], 8).tolist() == [0]
