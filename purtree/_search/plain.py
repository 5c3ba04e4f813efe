"""The plain search: list a feature's splits, tally them, and keep the legal one that scores best.

This is the definition. It is what runs for a classroom table, and for a criterion of your own.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate, combinations, pairwise

from attrs import evolve, frozen
from toolz import concat

from purtree._criteria import scorer_of
from purtree._criteria.criterion import Scorer
from purtree._criteria.tallies import AnyTally, together
from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import Rational, rational
from purtree._exact.reals import Number
from purtree._search.interface import (
    MAX_EXHAUSTIVE,
    MAX_THRESHOLD_SIDE,
    Contest,
    Wanted,
    drawn,
    greatest,
)
from purtree._table.exact_array import Label, Numbers
from purtree._tree.decision import Candidate, penalty, unknown_weight
from purtree._tree.questions import AtMost, IsMissing, OneOf, Which
from purtree._tree.recipe import Recipe, scorer_within
from purtree._tree.sample import Rows, Sample, Site


@frozen
class PlainSearch:
    data: Sample

    def contest(self, site: Site) -> Contest:
        best = self.splits(site.rows, self.data.feature_names, "first")
        return Contest(site, tuple(drawn(self.data, site.path, best)))

    def splits(self, rows: Rows, features: Sequence[str], wanted: Wanted) -> Sequence[Candidate]:
        names = [name for name in self.data.feature_names if name in features]
        return list(concat(_wanted_splits(self.data, rows, name, wanted) for name in names))

    def score(self, split: Candidate) -> Number:
        return _score(scorer_of(self.data.recipe.criterion), split)

    def expect(self, sites: Iterable[Site]) -> None:
        pass


def _score(criterion: Scorer, split: Candidate) -> Number:
    branches = [tally.weighed for tally in split.tallies]
    score: Number = criterion.score(branches, unknown_weight(split), penalty(split))
    return score


def _wanted_splits(data: Sample, rows: Rows, name: str, wanted: Wanted) -> list[Candidate]:
    numeric = data.columns[name].numeric
    legal = _legal_splits(data, rows, name)
    # C4.5 later charges a numeric feature for all the splits that it had to pick from.
    cuts = len(legal) if numeric and data.recipe.threshold_penalty else 1
    if wanted == "all":
        return [evolve(split, cuts=cuts) for split in legal]
    criterion = scorer_within(data.recipe, numeric=numeric)  # the gain, if C4.5 picks a threshold
    best = greatest(partial(_score, criterion), legal)
    kept = best[:1] if wanted == "first" else best
    return [evolve(split, multiplicity=len(best), cuts=cuts) for split in kept]


def _legal_splits(data: Sample, rows: Rows, name: str) -> list[Candidate]:
    """In the order that settles ties: the lowest threshold or the smallest subset comes first."""
    recipe, (tallies, missing) = data.recipe, data.tallies_by_value(name, rows)
    if not tallies:
        return []
    known, least = together(*tallies.values()), recipe.min_samples_leaf
    if numeric := data.columns[name].numeric:
        divisions = _thresholds(data, name, tallies)
        # C4.5 asks more of each side of a cut in a large node: a share of the rows in a class.
        per_class = Fraction(known.total, len(known.sums))
        least = max(
            least, min(per_class * recipe.min_threshold_share, Fraction(MAX_THRESHOLD_SIDE))
        )
    else:
        divisions = (_multiway if recipe.splits == "multiway" else _subsets)(data, name, tallies)
    splits = list(concat(with_missing(recipe, split, missing) for split in divisions))
    if recipe.missing == "route" and (numeric or recipe.splits != "multiway"):
        splits.append(Candidate(IsMissing(name), (missing, known), missing=0))
    return [split for split in splits if _is_legal(split, least, recipe.min_samples_branch)]


def _is_legal(split: Candidate, least: Rational, least_of_two: Rational) -> bool:
    """Every branch with rows must weigh `least`, and at least two must weigh `least_of_two`."""
    sizes = sorted(tally.total for tally in split.tallies if tally.total)
    return len(sizes) > 1 and sizes[0] >= least and sizes[-2] >= least_of_two


def _thresholds(data: Sample, name: str, tallies: Mapping[Label, AnyTally]) -> Iterator[Candidate]:
    """A cut between each two neighbouring values, which come in rising order."""
    each = list(tallies.values())
    below, above = accumulate(each[:-1], together), accumulate(reversed(each[1:]), together)
    sides = zip(below, reversed(list(above)), strict=True)
    for (low, high), (yes, no) in zip(pairwise(map(rational, tallies)), sides, strict=True):
        yield Candidate(AtMost(name, _threshold(data, name, low, high)), (yes, no))


def _threshold(data: Sample, name: str, low: Fraction, high: Fraction) -> Fraction:
    values, middle = data.columns[name].values, (low + high) / 2
    if data.recipe.thresholds == "training" and isinstance(values, Numbers):
        return values[values.count_at_most(middle) - 1]  # the table's largest up to the middle
    return low if data.recipe.thresholds == "observed" else middle


def _multiway(data: Sample, name: str, tallies: Mapping[Label, AnyTally]) -> Iterator[Candidate]:
    """A branch for each value."""
    values = data.columns[name].labels() if data.recipe.empty_branches else tuple(tallies)
    yield Candidate(Which(name, values), [tallies.get(value, data.nothing) for value in values])


def _subsets(data: Sample, name: str, tallies: Mapping[Label, AnyTally]) -> Iterator[Candidate]:
    """Some of the values against the others. A split is not listed again with its sides swapped."""
    first, *rest = values = list(tallies)
    sides: Iterable[tuple[Label, ...]]
    if data.recipe.splits == "one_vs_rest":
        sides = [(value,) for value in (values if len(values) > 2 else values[:-1])]
    elif len(values) <= MAX_EXHAUSTIVE:
        sides = ((first, *more) for size in range(len(rest)) for more in combinations(rest, size))
    else:
        raise too_many_values(name, len(values), "the criterion is your own")
    for yes in sides:
        no = [value for value in values if value not in yes]
        branches = [together(*(tallies[value] for value in side)) for side in (yes, no)]
        yield Candidate(OneOf(name, yes, no), branches)


def with_missing(recipe: Recipe, split: Candidate, missing: AnyTally) -> list[Candidate]:
    """A split of the rows whose value is known, with each place that the others may take."""
    if not missing.total:
        return [split]
    if recipe.missing == "fractional":
        return [evolve(split, missing="shared", unknown=missing)]
    if isinstance(split.question, Which):
        return [evolve(split, tallies=(*split.tallies, missing), missing=len(split.tallies))]
    yes, no = split.tallies  # `missing` names the branch that they join. The no side is tried first
    return [
        evolve(split, tallies=(yes, together(no, missing)), missing=1),
        evolve(split, tallies=(together(yes, missing), no), missing=0),
    ]


def too_many_values(name: str, values: int, obstacle: str) -> PurtreeError:
    return PurtreeError(
        f"Column {quoted(name)} has {values} values at one node. Above {MAX_EXHAUSTIVE} "
        f"the subsets cannot all be tried, and no shortcut is sure when {obstacle}. Use "
        "splits='one_vs_rest' (--splits one_vs_rest) or 'multiway', or ignore the column."
    )
