import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from recognizer_features.base.errors import InputError, UsageError
from recognizer_features.quantiser import Quantiser


def frames(count, dims, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 2, (10, dims))
    return (centres[rng.integers(10, size=count)] + rng.normal(size=(count, dims))).astype("f4")


def test_distortion_is_near_that_of_converged_kmeans():
    points = frames(20_000, 12)
    (codebook,) = Quantiser.fit(points, 64).codebooks
    converged = KMeans(64, n_init=1, random_state=0).fit(points).inertia_
    assert cdist(points, codebook, "sqeuclidean").min(axis=1).sum() < 1.03 * converged


@pytest.mark.parametrize("offset", [0, 1e4])
def test_each_stream_gets_its_nearest_codeword(offset):
    points = frames(3000, 7) + np.float32(offset)
    quantiser = Quantiser.fit(points, 100, streams=(2, 4))
    symbols = quantiser.encode(points)
    assert symbols.shape == (3000, 2) and symbols.dtype == np.int32
    assert quantiser.sizes == (100, 100)
    for stream, columns in enumerate([points[:, :2], points[:, 2:6]]):
        distances = cdist(columns, quantiser.codebooks[stream])
        chosen = distances[np.arange(3000), symbols[:, stream]]
        np.testing.assert_allclose(chosen, distances.min(axis=1), atol=1e-3)


@given(st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2)), min_size=1, max_size=40))
def test_few_distinct_frames_are_kept_exactly(rows):
    points = np.array(rows, np.float32)
    quantiser = Quantiser.fit(points, 256)
    assert quantiser.sizes == (len(set(rows)),)
    assert np.array_equal(quantiser.codebooks[0][quantiser.encode(points)[:, 0]], points)


def test_the_seed_decides_the_codebook():
    first, again, other = (Quantiser.fit(frames(500, 3), 8, seed=s).codebooks[0] for s in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_refusals_name_the_cause():
    with pytest.raises(InputError, match="finite"):
        Quantiser.fit(np.array([[np.nan]]), 2)
    with pytest.raises(InputError, match="at least one frame"):
        Quantiser.fit(np.zeros((0, 3)), 2)
    with pytest.raises(UsageError, match="one codeword"):
        Quantiser.fit(frames(9, 3), 0)
    with pytest.raises(InputError, match="3 columns"):
        Quantiser.fit(frames(9, 3), 2).encode(frames(9, 2))
