"""Densities from parameters that the user gives, with the front end that reads their frames."""

from dataclasses import fields

import numpy as np
from numpy.typing import ArrayLike

from recognizer.core.bank import Emissions
from recognizer.emissions.discrete import Categoricals
from recognizer.emissions.full import FullGaussianMixtures, moments_of
from recognizer.emissions.gaussian import GaussianMixtures
from recognizer.emissions.multinomial import MultinomialMixtures
from recognizer.emissions.poisson import PoissonMixtures
from recognizer.emissions.spherical import SphericalMixtures
from recognizer.emissions.tied import TiedMixtures
from recognizer.errors import UsageError
from recognizer_features.raw import LARGEST_VALUE, RawFrontEnd

# A variance that was given may shrink to this share of the least in its column.
_FLOOR = 1e-6
_LOWEST_RATE = 1e-300  # stands for 0, whose logarithm would turn into NaN in a matrix product


class _Recentring(GaussianMixtures):
    @property
    def origins(self) -> np.ndarray:
        return self.means


def recentring(bank: Emissions, on: bool = True) -> Emissions:
    """`bank`, whose Gaussians take statistics about their own means, or no longer do.

    No floor ties given widths to the distances between the means, so sums about one centre would
    cancel. It suits plain re-estimation only, since the statistics of two such banks do not add.
    """
    if not isinstance(bank, GaussianMixtures) or isinstance(bank, SphericalMixtures):
        return bank
    values = [getattr(bank, field.name) for field in fields(bank)]
    return (_Recentring if on else GaussianMixtures)(*values)


def given_emissions(count: int, **given: ArrayLike | None) -> tuple[Emissions, RawFrontEnd]:
    """`count` densities, of the kind that the names and shapes of `HMM.from_parameters` say."""
    arrays = {name: np.array(value, float) for name, value in given.items() if value is not None}
    if arrays.keys() == {"probabilities"}:
        table = _distributions("probabilities", arrays["probabilities"], count)[:, None]
        uniform = np.full_like(table[0], 1 / table.shape[2])
        return Categoricals(table, uniform, 0.0), RawFrontEnd(1, table.shape[2])
    weights = _distributions("weights", arrays.pop("weights", np.ones(count)), count)
    names = sorted(arrays)
    if names in (["means", "variances"], ["covariances", "means"]):
        means = _by_component("means", arrays.pop("means"), weights)
        ((name, spreads),) = arrays.items()
        if not (abs(means).max() <= LARGEST_VALUE and abs(spreads).max() <= LARGEST_VALUE**2):
            raise UsageError(f"means and deviations must be numbers of at most {LARGEST_VALUE:g}")
        build = _diagonal if name == "variances" else _full
        return build(weights, means, spreads), RawFrontEnd(means.shape[2])
    if names == ["rates"]:
        family, rates = PoissonMixtures, _by_component("rates", arrays["rates"], weights)
    elif names == ["probabilities", "trials"]:
        if arrays["trials"].ndim or not arrays["trials"] >= 1 or arrays["trials"] % 1:
            raise UsageError("trials must be one whole number above 0")
        shares = _by_component("probabilities", arrays["probabilities"], weights)
        _distributions("probabilities", shares.reshape(weights.size, -1), weights.size)
        family, rates = MultinomialMixtures, arrays["trials"] * shares
    else:
        raise UsageError(
            "give probabilities, with or without trials; or rates; or means with positive variances"
            " or with covariances"
        )
    if not 0 <= rates.min() <= rates.max() <= LARGEST_VALUE:
        raise UsageError("rates must be numbers from 0")
    rates = rates.clip(_LOWEST_RATE)
    bank = family(weights, np.dstack([rates, np.ones_like(weights)]), 0.0, rates.mean(axis=(0, 1)))
    return bank, RawFrontEnd(rates.shape[2], counts=True)


def _distributions(name: str, rows: np.ndarray, count: int) -> np.ndarray:
    if rows.shape[:1] != (count,) or not rows.size:
        raise UsageError(f"{name} must have a row for each of the {count} states")
    rows = rows.reshape(count, -1)
    if (rows < 0).any() or not np.allclose(rows.sum(axis=1), 1):
        raise UsageError(f"each row of {name} must sum to 1")
    return rows


def _by_component(name: str, array: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(states, components, n). With one component, that axis may be left out, and so may n = 1."""
    leading = weights.shape if weights.shape[1] > 1 else weights.shape[:1]
    if array.shape[: len(leading)] != leading or not array.size:
        raise UsageError(f"the shape of {name} must begin with {leading}, and is {array.shape}")
    return array.reshape(*weights.shape, -1)


def _diagonal(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> GaussianMixtures:
    variances, dims = _by_component("variances", variances, weights), means.shape[2]
    if variances.shape[2] not in (1, dims) or variances.min() <= 0:
        raise UsageError("give positive variances: one for each mean, or one for each state")
    family = GaussianMixtures if variances.shape[2] == dims else SphericalMixtures
    variances = np.broadcast_to(variances, means.shape).copy()
    centre, spread = means.mean(axis=(0, 1)), variances.min(axis=(0, 1))
    return family(weights, means, variances, centre, spread, 0.0, _FLOOR)


def _full(weights: np.ndarray, means: np.ndarray, matrices: np.ndarray) -> FullGaussianMixtures:
    dims = means.shape[2]
    tied = matrices.shape == (dims, dims)
    if not tied and _by_component("covariances", matrices, weights).shape[2] != dims**2:
        raise UsageError(f"covariances are (states, {dims}, {dims}), or one such matrix for all")
    matrices = matrices.reshape(-1, dims, dims)
    if (variances := matrices.diagonal(0, 1, 2)).min() > 0:
        centre, deviation = means.mean(axis=(0, 1)), np.sqrt(variances.min(axis=0))
        matrices = matrices / np.outer(deviation, deviation)
        if np.allclose(matrices, matrices.mT) and np.linalg.eigvalsh(matrices).min() > 0:
            moments = moments_of((means.reshape(-1, dims) - centre) / deviation, matrices)
            family = TiedMixtures if tied else FullGaussianMixtures
            return family(
                weights, moments.reshape(*weights.shape, -1), 0.0, centre, deviation, _FLOOR
            )
    raise UsageError("covariances must be symmetric and positive definite")
