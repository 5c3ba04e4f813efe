"""Cuts of a number that cannot be its best, and can be passed over before they are counted."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from purtree._criteria.criterion import CLASSES
from purtree._criteria.variance import VARIANCE
from purtree._search.fast.float_bounds import bounds_of
from purtree._search.fast.integer_sums import Ledger
from purtree._search.fast.two_way import Batch
from purtree._table.arrays import Array, Floats, Mask, ranks_within
from purtree._tree.recipe import least_side

# Of rows in a feature's order, given their codes and kinds and which ones a cut could follow:
# those that a cut must follow. All are (features, rows).
Sieve: TypeAlias = Callable[[Array, Array, Mask], Mask]


def sieve_for(batch: Batch) -> Sieve | None:
    """None if a rule needs every cut counted, or may forbid the one that outdoes the others."""
    recipe, criterion, ledger = batch.recipe, batch.criterion, batch.ledger
    if recipe.value_tolerance or recipe.min_threshold_share or recipe.threshold_penalty:
        return None
    if criterion.impurity is VARIANCE and ledger.amounts.word is not None:
        before = ranks_within(ledger.sizes) + 1
        after = ledger.sizes.repeat(ledger.sizes) - before
        is_legal = np.minimum(before, after) >= max(1, -(-least_side(recipe) // 1))
        scale = is_legal * np.sqrt((before + after) / (before * np.maximum(after, 1)))
        return partial(_near_the_best, ledger, _centred(ledger, ledger.amounts.word, before), scale)
    is_convex = bounds_of(criterion).shape == "strictly convex" and criterion.divisor is None
    if is_convex and criterion.task is CLASSES and batch.routes and not least_side(recipe):
        return partial(_between_classes, ledger)
    return None


def _between_classes(ledger: Ledger, codes: Array, kinds: Array, cuts: Mask) -> Mask:
    """Along a run of one class, Gini and entropy gain are strictly convex, so one of its ends is
    better than any cut inside it (Fayyad and Irani, 1992). At a pure node all cuts tie."""
    if ledger.totals.reshape(ledger.slots, -1, ledger.nodes).any(axis=1).sum(axis=0).min() < 2:
        return cuts
    classes = kinds if ledger.amounts.limbs is None else ledger.slot.take(kinds)
    alone = cuts & (codes > 0)  # the only row with its value
    alone[:, 1:] &= cuts[:, :-1]
    cuts[:, :-1] &= ~(alone[:, :-1] & alone[:, 1:] & (classes[:, :-1] == classes[:, 1:]))
    return cuts


def _centred(ledger: Ledger, word: Array, rank: Array) -> Array:
    """Each target less its node's mean, in whole numbers whose sum at a node is exactly 0."""
    mean, spare = np.divmod(np.add.reduceat(word, ledger.starts), ledger.sizes)
    return np.asarray(word - mean.repeat(ledger.sizes) - (rank <= spare.repeat(ledger.sizes)))


def _near_the_best(
    ledger: Ledger, centred: Array, scale: Floats, codes: Array, kinds: Array, cuts: Mask
) -> Mask:
    """Screens the variance on one machine word of each target.

    A cut after m of n rows, whose deviations add up to D, removes D²·n/(m·(n − m)) of the squared
    error. A centred word is under 2 from the true deviation, and both add up to 0 at the node. So
    D is under 2·min(m, n − m) out, and the root of the gain under 2·√n.
    """
    root = np.abs(centred.take(kinds).cumsum(axis=1) * scale)
    root *= cuts
    floor = np.maximum.reduceat(root, ledger.starts, axis=1) * (1 - 2.0**-40)
    floor -= 4 * np.sqrt(ledger.sizes)
    floor[codes[:, ledger.starts] == 0] = 0  # missing rows may go either way, so keep every cut
    return np.asarray(cuts & (root >= floor.repeat(ledger.sizes, axis=1)))
