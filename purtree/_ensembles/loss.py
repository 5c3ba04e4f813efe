"""What gradient boosting asks of a loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from attrs import frozen

from purtree._criteria.tallies import Moments
from purtree._ensembles.boosting import Scaled
from purtree._exact.rationals import Rational
from purtree._table.arrays import Array
from purtree._table.exact_array import Label
from purtree._tree.ensemble import Ensemble
from purtree._tree.sample import Sample


@frozen(eq=False)
class Fit:
    """How the trees so far fit each row.

    The next tree learns from the `residuals` r and the `curvatures` h, which may be `rounded`.
    They come from what the loss has `kept`, which is exact, so rounding never builds up.
    """

    kept: Any
    residuals: Scaled
    curvatures: Scaled
    rounded: bool
    tally: Moments | None = None  # of the residuals, if the loss has found it on its way


@frozen
class Loss(ABC):
    """`digits` is how many decimals the residuals are rounded to. None is the loss's own choice."""

    digits: int | None
    classifies: ClassVar[bool]

    @property
    def places(self) -> int:
        """The decimals that it rounds to, or 0 if it rounds nothing."""
        return self.digits or 0

    def check_start(self, start: Rational) -> None:  # noqa: B027
        """Raises if it cannot start from this."""

    @abstractmethod
    def best_start(self, data: Sample) -> Rational:
        """The one prediction for all rows that has the least loss."""

    @abstractmethod
    def first_fit(self, data: Sample, start: Rational) -> Fit: ...

    @abstractmethod
    def after_adding(
        self, data: Sample, fit: Fit, amounts: Sequence[Rational], which: Array
    ) -> Fit:
        """The fit once each row has gained the amount that `which` names."""

    @abstractmethod
    def total(self, data: Sample, fit: Fit) -> Rational:
        """The loss of all the rows."""

    @abstractmethod
    def predictor(self, ensemble: Ensemble) -> Callable[[Rational], Label]:
        """The function from what the trees add for a row to its prediction."""

    def shares(self, start: Rational, added: Rational) -> Sequence[Rational]:
        """Each label's probability, if it classifies."""
        return ()
