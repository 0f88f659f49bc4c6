"""Densities from parameters that the user gives, with the front end that reads their frames."""

from dataclasses import fields, replace

import numpy as np
from numpy.typing import ArrayLike

from recognizer.core.bank import Emissions
from recognizer.emissions.discrete import Categoricals
from recognizer.emissions.gaussian import GaussianMixtures
from recognizer.errors import UsageError
from recognizer_features.raw import LARGEST_VALUE, RawFrontEnd

# A variance that was given may shrink to this share of the least in its column.
_FLOOR = 1e-6


class _Recentring(GaussianMixtures):
    @property
    def origins(self) -> np.ndarray:
        return self.means


def recentring(bank: Emissions, on: bool = True) -> Emissions:
    """`bank`, whose Gaussians take statistics about their own means, or no longer do.

    No floor ties given widths to the distances between the means, so sums about one centre would
    cancel. It suits plain re-estimation only, since the statistics of two such banks do not add.
    """
    if not isinstance(bank, GaussianMixtures):
        return bank
    values = [getattr(bank, field.name) for field in fields(bank)]
    return (_Recentring if on else GaussianMixtures)(*values)


def given_emissions(
    count: int,
    probabilities: ArrayLike | None,
    means: ArrayLike | None,
    variances: ArrayLike | None,
) -> tuple[Emissions, RawFrontEnd]:
    if probabilities is not None:
        table = np.array(probabilities, float).reshape(count, 1, -1)
        if (table < 0).any() or not np.allclose(table.sum(axis=2), 1):
            raise UsageError("each row of probabilities must sum to 1")
        uniform = np.full_like(table[0], 1 / table.shape[2])
        return Categoricals(table, uniform, 0.0), RawFrontEnd(1, table.shape[2])
    if means is None or variances is None or not (np.asarray(variances) > 0).all():
        raise UsageError("give probabilities, or means and positive variances")
    centres, spreads = (np.array(a, float).reshape(count, 1, -1) for a in (means, variances))
    if not (np.abs(centres).max() <= LARGEST_VALUE and spreads.max() <= LARGEST_VALUE**2):
        raise UsageError(f"means and deviations must be numbers of at most {LARGEST_VALUE:g}")
    if spreads.shape != centres.shape:
        raise UsageError("means and variances must both be (states, dims)")
    flat = GaussianMixtures.flat(centres[:, 0], count, shrinkage=0, floor=_FLOOR)
    bank = replace(flat, means=centres, variances=spreads, spread=spreads.min(axis=(0, 1)))
    return bank, RawFrontEnd(centres.shape[2])
