"""The values of a feature that take a branch, as a set that code can test and rules can narrow."""

from fractions import Fraction

from attrs import evolve, frozen

from purtree._table.exact_array import Label
from purtree._tree.decision import Candidate
from purtree._tree.predict_row import branch_taken
from purtree._tree.questions import AtMost, IsMissing, OneOf


@frozen
class Condition:
    """Holds for a known value within the bounds and among `values`, and if `missing` for none.

    None sets no limit, so with `values` empty only a missing value can pass.
    """

    feature: str
    above: Fraction | None = None
    at_most: Fraction | None = None
    values: tuple[Label, ...] | None = None
    missing: bool = False

    def __and__(self, other: "Condition") -> "Condition":
        values = other.values if self.values is None else self.values
        if values and other.values is not None:
            allowed = set(other.values)
            values = tuple(value for value in values if value in allowed)
        return Condition(
            self.feature,
            max((b for b in (self.above, other.above) if b is not None), default=None),
            min((b for b in (self.at_most, other.at_most) if b is not None), default=None),
            values,
            self.missing and other.missing,
        )


def conditions(split: Candidate) -> list[Condition]:
    """One for each branch. No value meets two of them, and an unseen one meets none."""
    question, name = split.question, split.question.feature
    if isinstance(question, AtMost):
        found = [Condition(name, at_most=question.cut), Condition(name, above=question.cut)]
    elif isinstance(question, IsMissing):
        found = [Condition(name, values=()), Condition(name)]
    elif isinstance(question, OneOf):
        found = [Condition(name, values=side) for side in (question.values, question.others)]
    else:
        found = [Condition(name, values=(value,)) for value in question.values]
    found += [Condition(name, values=())] * (len(split.tallies) - len(found))
    routed = branch_taken(split, None)
    return [evolve(condition, missing=i == routed) for i, condition in enumerate(found)]
