"""The split that a given question makes of some rows."""

from attrs import evolve

from purtree._criteria.measures import pooled
from purtree._criteria.tallies import with_sums
from purtree._errors import PurtreeError, listed, quoted, suggestion
from purtree._grow.deciding import Site, overruled
from purtree._table.cells import finder
from purtree._table.columns import MISSING, Column
from purtree._table.exact_array import Label
from purtree._tree import decision as trail
from purtree._tree.decision import Candidate, Decision, asking
from purtree._tree.questions import AtMost, IsMissing, OneOf, Question, Which
from purtree._tree.sample import Rows, Sample


class UnfitQuestionError(PurtreeError):
    """A question that cannot divide the rows that it is asked of."""


def force(
    data: Sample, site: Site, choice: Question | Candidate, decision: Decision | None
) -> Decision:
    """The decision at `site` with `choice` taken, whatever the search found."""
    question = choice.question if isinstance(choice, Candidate) else choice
    try:
        options = splits_by(data, site.rows, question)
    except PurtreeError as error:
        raise UnfitQuestionError(f"The choice at path {site.path}: {error}") from None
    criterion = data.recipe.criterion
    if isinstance(choice, Candidate):
        options = [c for c in options if c.missing == choice.missing] or options
    chosen = max(options, key=lambda option: trail.score(criterion, option))
    decision = decision or Decision(site.tally, chosen, (), criterion=criterion)
    for candidate in decision.candidates:
        if candidate.question.feature == question.feature:
            chosen = evolve(chosen, cuts=candidate.cuts)
    return overruled(decision, chosen)


def splits_by(data: Sample, rows: Rows, question: Question) -> list[Candidate]:
    """One split, or two if there are missing rows to route to the no side or to the yes side."""
    question = _completed(data, rows, question)
    answers = data.answers(question, rows)
    count = len(question.values) if isinstance(question, Which) else 2
    tallies = tuple(data.tally(rows.where(answers == branch)) for branch in range(count))
    lacking = data.tally(rows.where(answers == MISSING))
    if not lacking.total:
        options = [Candidate(question, tallies, missing=0 if type(question) is IsMissing else None)]
    elif data.recipe.missing == "fractional":
        options = [Candidate(question, tallies, missing="shared", unknown=lacking)]
    elif isinstance(question, Which):
        options = [Candidate(question, (*tallies, lacking), missing=count)]
    else:
        yes, no = (with_sums(lacking, pooled([t.sums, lacking.sums])) for t in tallies)
        options = [
            Candidate(question, (tallies[0], no), missing=1),
            Candidate(question, (yes, tallies[1]), missing=0),
        ]
    options = [c for c in options if sum(tally.total > 0 for tally in c.tallies) > 1]
    if not options:
        raise PurtreeError(
            f"{asking(question)} sends every row the same way. Ask another question."
        )
    return options


def _completed(data: Sample, rows: Rows, question: Question) -> Question:
    """The question in the column's own values, with those that it leaves out filled in."""
    name = question.feature
    if name not in data.feature_names:
        raise PurtreeError(
            f"{quoted(name)} is not a feature. {suggestion(name, data.feature_names)}"
        )
    column = data.columns[name]
    if isinstance(question, IsMissing):
        return question
    if column.numeric != isinstance(question, AtMost):
        cure = "numeric, so ask AtMost" if column.numeric else "categorical, so ask Which or OneOf"
        raise PurtreeError(f"{quoted(name)} is {cure}.")
    if isinstance(question, AtMost):
        return question

    codes = sorted(set(column.codes[rows.index].tolist()) - {MISSING})
    present = [column.label(code) for code in codes]
    values = _known_values(column, question.values)
    if isinstance(question, Which):
        values = values or (list(column.labels()) if data.recipe.empty_branches else present)
        question, named = Which(name, values), values
    else:
        others = _known_values(column, question.others) or [v for v in present if v not in values]
        question, named = OneOf(name, values, others), values + others
    if len(set(named)) < len(named):
        raise PurtreeError(f"{asking(question)} names a value twice. Give each one branch.")
    if unnamed := [value for value in present if value not in named]:
        raise PurtreeError(f"{asking(question)} has no branch for {listed(unnamed)}. Add one.")
    return question


def _known_values(column: Column, values: tuple[Label, ...]) -> list[Label]:
    labels = column.labels()
    find, known = finder(labels), []
    for value in values:
        if (place := find(value)) is None:
            raise PurtreeError(
                f"{quoted(column.name)} has no value {quoted(value)}. {suggestion(value, labels)}"
            )
        known.append(labels[place])
    return known
