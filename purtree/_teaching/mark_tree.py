"""Marking a typed tree: down from the root, along whichever tied splits the student took."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from attrs import frozen

from purtree._arithmetic.printed_figures import Figure, fit
from purtree._claims.best_choices import majority
from purtree._criteria import scorer_of
from purtree._criteria.tallies import AnyTally, Moments, best_guess
from purtree._document.blocks import Block
from purtree._document.notation import Notation
from purtree._document.style import Style
from purtree._document.words import census, outcome, say, series
from purtree._exact.rationals import rational
from purtree._explain.decision_working import Setting, decision_working
from purtree._explain.listings import rows_grid
from purtree._explain.split_working import node_impurity
from purtree._grow.all_trees import Ties
from purtree._grow.c45 import corrects_nothing
from purtree._grow.forced_splits import decision_in
from purtree._search import search_for
from purtree._table.arrays import Mask
from purtree._table.columns import MISSING
from purtree._teaching import node_slips
from purtree._teaching.mark_figures import padded
from purtree._teaching.marks import Mark
from purtree._teaching.typed_trees import Sketch
from purtree._trampoline import run
from purtree._tree.decision import Candidate, Decision
from purtree._tree.nodes import Leaf
from purtree._tree.questions import Which
from purtree._tree.sample import Sample, Site, leaf

TREE = "the tree"


@frozen(eq=False)
class _Visit:
    """A typed node, the rows that reach it, and the conditions on the way."""

    sketch: Sketch
    site: Site
    parent: AnyTally
    way: tuple[str, ...] = ()


@frozen
class _Fault:
    """With `worked`, the right working is that of the node's split. Otherwise it is its rows."""

    remark: str
    hint: str = ""
    worked: bool = False


_Outcome: TypeAlias = _Fault | list[_Visit]


def mark_tree(data: Sample, root: Sketch, decimals: int) -> Mark:
    """Right if every split is a best one, and every leaf is due and rightly labelled."""
    if root == Sketch():
        return Mark(TREE, "unanswered")
    ties = Ties(search_for(data))
    pending = [_Visit(root, data.root_site(), data.root)]
    while pending:
        visit = pending.pop()
        found = _split(ties, visit) if visit.sketch.children else _leaf(ties, visit, decimals)
        if isinstance(found, _Fault):
            where = " and ".join(visit.way) or "the root"
            working = _working(ties, visit.site, found)
            return Mark(
                TREE, "wrong", remark=found.remark, hint=found.hint, where=where, working=working
            )
        pending.extend(reversed(found))
    return Mark(TREE, "right")


def _open(ties: Ties, site: Site) -> tuple[list[Decision], str | None]:
    """The splits that may be taken here, and why the node may be a leaf, if it may."""
    if reason := ties.stages.stop(site):
        return [], reason
    own, *_ = options = ties.at(site)
    decisions = [option for option in options if isinstance(option, Decision)]
    return decisions, own.reason if isinstance(own, Leaf) else None


def _needless(reason: str) -> str:
    return f"This node is split, but must be a leaf: {Notation().stops[reason][1]}."


def _leaf(ties: Ties, visit: _Visit, decimals: int) -> _Outcome:
    site, label = visit.site, visit.sketch.label
    if label is None:
        return _Fault("This branch stops with neither a label nor branches of its own.")
    decisions, reason = _open(ties, site)
    if not reason and not (ties.data.recipe.collapse and run(ties.count(site))[0]):
        remark = f"This is a leaf, but its {census(site.tally)} must be split further."
        return _Fault(remark, node_slips.early_stop(decisions[0]), worked=True)

    tally = site.tally if site.tally.total else visit.parent
    if isinstance(tally, Moments):
        assert isinstance(label, Figure)
        mean = rational(best_guess(tally))
        if fit(padded(label, decimals), mean):
            return []
        remark = f"The leaf must give the mean of its rows, {outcome(mean, True, decimals)}."
        return _Fault(remark, node_slips.wrong_mean(label, tally, visit.parent, decimals))
    heaviest = majority(tally).winners
    if label in heaviest:
        return []
    holds = f"It holds {census(tally)}" if site.tally.total else "It has no rows of its own"
    remark = f"The leaf says {label}. {holds}, so its label is {series(heaviest, last='or')}."
    return _Fault(remark, node_slips.wrong_label(label, site.tally, visit.parent))


def _split(ties: Ties, visit: _Visit) -> _Outcome:
    data, site, branches = ties.data, visit.site, visit.sketch.children
    features = list(dict.fromkeys(b.condition.feature for b in branches if b.condition))
    if len(features) > 1:
        hint = "Check the indents: the branches under a branch go further in."
        return _Fault(
            f"The branches ask about {series(features)}, but a node asks one thing.", hint
        )
    decisions, reason = _open(ties, site)
    if not decisions:
        return _Fault(
            _needless(reason or ""), worked=reason in ("no_gain", "min_impurity_decrease")
        )

    [feature] = features
    admitted = _admitted(branches)
    codes = data.columns[feature].codes[site.rows.index]
    placed = codes != MISSING if data.recipe.missing == "fractional" else codes == codes
    parts = [admits[codes] & placed for admits in admitted]
    own = [d.chosen for d in decisions if d.chosen.question.feature == feature]
    if not own:
        return _Fault(*node_slips.wrong_feature(ties.search, site, decisions, feature), worked=True)
    if fault := _gap_or_overlap(data, feature, codes[placed], admitted):
        return fault
    for split in own:
        if _grouping(_parts(data, site, split)) == _grouping(parts):
            return _children(data, visit, split, parts, admitted)
    return _Fault(*node_slips.wrong_division(data, site, own[0], parts), worked=True)


def _admitted(branches: list[Sketch]) -> list[Mask]:
    """For each branch, the values that it takes, with the missing one last."""
    conditions = [branch.condition for branch in branches if branch.condition]
    claimed = np.any([c.admits() for c in conditions if not c.otherwise], axis=0)
    return [~claimed if c.otherwise else c.admits() for c in conditions]


def _gap_or_overlap(data: Sample, feature: str, codes: Mask, admitted: list[Mask]) -> _Fault | None:
    column, takers = data.columns[feature], np.sum(admitted, axis=0)
    for code in np.unique(codes).tolist():
        rows = f"{feature} is missing" if code == MISSING else f"{feature} = {column.label(code)}"
        if takers[code] > 1:
            return _Fault(f"The rows with {rows} go down more than one branch.")
        if not takers[code]:
            hint = "Add `or missing` to their side, or a branch `is missing`." * (code == MISSING)
            return _Fault(f"A branch is missing: the rows with {rows} have nowhere to go.", hint)
    return None


def _parts(data: Sample, site: Site, split: Candidate) -> list[Mask]:
    """Which of the site's rows each branch takes whole."""
    return list(data.masks(split.conditions, site.rows))


def _grouping(parts: list[Mask]) -> set[bytes]:
    return {part.tobytes() for part in parts if part.any()}


def _children(
    data: Sample, visit: _Visit, split: Candidate, parts: list[Mask], admitted: list[Mask]
) -> _Outcome:
    """Pairs each typed branch with its rows. It may have none, as many books draw it."""
    site, branches = visit.site, visit.sketch.children
    sites = data.parts(site, split)
    if isinstance(split.question, Which) and data.recipe.empty_branches:
        column = data.columns[split.question.feature]
        for code in np.flatnonzero(~np.any(admitted, axis=0)[:-1])[:1].tolist():
            remark = f"A branch is missing: {column.name} = {column.label(code)}."
            return _Fault(remark, "These rules keep a leaf for a value that has no rows.")
    all_leaves = not any(branch.children for branch in branches)
    if (
        data.recipe.collapse
        and all_leaves
        and corrects_nothing(site.tally, [s.tally for s in sites])
    ):
        return _Fault(_needless("collapsed"))
    by_rows = {part.tobytes(): s for part, s in zip(_parts(data, site, split), sites, strict=True)}
    nowhere = site.rows.where(np.zeros(len(site.rows.index), dtype=bool))
    empty = Site(site.path, nowhere, data.tally(nowhere))
    return [
        _Visit(branch, by_rows.get(part.tobytes(), empty), site.tally, (*visit.way, branch.text))
        for branch, part in zip(branches, parts, strict=True)
    ]


def _working(ties: Ties, site: Site, fault: _Fault) -> tuple[Block, ...]:
    data, style = ties.data, Style()

    def blocks() -> Iterator[Block]:
        yield say(f"The node holds {census(site.tally)}.")
        yield from rows_grid(style, data, site.rows)
        if fault.worked and (decision := decision_in(own := ties.at(site)[0])):
            whole = data.as_tree(leaf(data.root_site(), "forced"))
            setting, taken = Setting(style, whole, ties.search), own is decision
            yield from node_impurity(style, scorer_of(data.recipe.criterion).impurity, site.tally)
            yield from decision_working(setting, decision, site.rows, taken=taken)

    return tuple(blocks())
