"""The quantities of a whole model: its predictions, its size, its pruning and its rounds."""

from attrs import evolve

from purtree._claims import best_choices, node_quantities
from purtree._claims.context import Scene
from purtree._claims.node_quantities import FEW_ROWS, row_targets, row_weights, times
from purtree._claims.queries import Answer, Choice, Worked
from purtree._criteria.tallies import AnyTally, errors
from purtree._ensembles.adaboost import AdaBoost, Round, odds, rounds_of, say_for
from purtree._ensembles.gradient_boosting import GradientBoosting, corrections_of, loss_of
from purtree._errors import PurtreeError
from purtree._exact.rationals import Rational, ratio, rational
from purtree._exact.terms import (
    Power,
    Quotient,
    Stage,
    Sum,
    Term,
    decimal,
    fraction,
    value_term,
)
from purtree._exact.working import sqrt, written
from purtree._grow import grow
from purtree._grow.all_trees import count_trees
from purtree._grow.optimal import Optimal
from purtree._pruning.cost_complexity import (
    CostComplexity,
    rise_for_each_leaf,
    risk_in_rows,
)
from purtree._pruning.cross_validated import BY_ERRORS, CrossValidated, chosen
from purtree._table.arrays import objects
from purtree._table.table import whole_weights
from purtree._table.where import code_of, where_text
from purtree._tree import tree as trees
from purtree._tree.evaluation import fit_of, true_values
from purtree._tree.nodes import Branch
from purtree._tree.predict_many import values_for
from purtree._tree.prediction import model_support, model_value, model_values
from purtree._tree.pruning import Trial
from purtree._tree.recipe import is_regression
from purtree._tree.sample import walk_rows
from purtree._tree.tree import Tree


def probability(scene: Scene) -> Worked:
    """A label's share of a node or, given a row, what the model says of that row."""
    row = scene.query.row
    if row is None:
        return node_quantities.probability(scene)
    support = model_support(scene.model, row)
    backing = support.counts[code_of(scene.query.label, scene.parts[0].target)]
    return Worked(fraction(ratio(backing, support.total)))


def prediction(scene: Scene) -> Answer:
    row = scene.query.row
    if row is None:
        # A branch that no row takes is labelled from its parent.
        while (where := scene.query.where) and not len(scene.rows.index):
            scene = scene.varied(where=dict(list(where.items())[:-1]))
        regression = is_regression(scene.recipe)
        return node_quantities.mean(scene) if regression else best_choices.majority(scene.tally)
    if scene.model.target.values is None:
        return Worked(decimal(rational(model_value(scene.model, row))))
    # Rounded probabilities may tie where the log-odds do not.
    tied = best_choices.majority(model_support(scene.model, row)).winners
    return Choice(tied if (label := model_value(scene.model, row)) == tied[0] else (label,))


def _fit(scene: Scene) -> tuple[Rational, Rational]:
    """The model's accuracy or mean squared error on the test rows, and their weight."""
    model, test = scene.model, scene.parts[1]
    fitting = "mean_squared_error" if model.target.values is None else "accuracy"
    if scene.query.quantity != fitting:
        raise PurtreeError(f"What this recipe grows is measured by {fitting}. Ask for that.")
    weights, unit = whole_weights(test)
    return fit_of(model.target.values, model_values(model, test), test), ratio(weights.sum(), unit)


def on_test_rows(scene: Scene) -> Worked:
    fit, rows = _fit(scene)
    return Worked(Quotient(decimal(fit * rows), decimal(rows)))


def _tree(scene: Scene) -> Tree:
    if not isinstance(scene.model, Tree):
        raise PurtreeError(f"{scene.query.quantity} is of one tree. Give the recipe of a tree.")
    return scene.model


def leaves(scene: Scene) -> Worked:
    return Worked(fraction(len(trees.leaves(_tree(scene)))))


def depth(scene: Scene) -> Worked:
    return Worked(fraction(trees.depth(_tree(scene))))


def tied_trees(scene: Scene) -> Worked:
    return Worked(fraction(count_trees(scene.recipe, scene.data.table)))


def fewest_errors(scene: Scene) -> Worked:
    """Those of the optimal tree, whether or not the recipe asks for that tree."""
    plan = scene.query.recipe or Optimal()
    tree = grow(plan if isinstance(plan, Optimal) else Optimal(scene.recipe), scene.parts[0])
    return Worked(fraction(sum(errors(leaf.value, leaf.tally) for leaf in trees.leaves(tree))))


def _risk(scene: Scene, tally: AnyTally) -> Term:
    given = BY_ERRORS if isinstance(scene.query.pruning, CrossValidated) else scene.query.pruning
    method = given if isinstance(given, CostComplexity) else CostComplexity(0)
    cost = value_term(risk_in_rows(method, scene.recipe, tally))
    return Stage("risk", Quotient(cost, decimal(scene.data.root.total)))


def risk(scene: Scene) -> Worked:
    return node_quantities.of_node(scene, _risk(scene, scene.tally))


def link_alpha(scene: Scene) -> Worked:
    """(R(t) − R(T_t)) / (leaves − 1), for the branch that has the rows of `where`."""
    wanted = scene.rows.index.tobytes()
    for node, rows in walk_rows(scene.data, _tree(scene).root):
        if isinstance(node, Branch) and rows.index.tobytes() == wanted:
            below = trees.leaves(node)
            subtree = Stage("risk", Sum(tuple(_risk(scene, leaf.tally) for leaf in below)))
            alpha = written(rise_for_each_leaf, _risk(scene, node.tally), subtree, len(below))
            return node_quantities.of_node(scene, alpha)
    place = f"where {where_text(scene.query.where)}" if scene.query.where else "at its root"
    raise PurtreeError(f"The tree has no split {place}, so there is no link to cut.")


def _trial(scene: Scene) -> Trial:
    """The row of the table of errors that cross-validation takes."""
    pruning = _tree(scene).pruning
    if pruning is None or not isinstance(pruning.method, CrossValidated):
        raise PurtreeError(f'{scene.query.quantity} needs the pruning "cross_validated".')
    return pruning.trials[chosen(pruning.method, pruning.trials)]


def cross_validated_errors(scene: Scene) -> Worked:
    return Worked(decimal(_trial(scene).cross_validated_errors))


def standard_error(scene: Scene) -> Worked:
    return Worked(written(sqrt, decimal(_trial(scene).variance)))


def _round(scene: Scene) -> tuple[Round, Term]:
    """A round of AdaBoost, and its error as the sum of the weights that it gets wrong."""
    scene.booster(AdaBoost)
    step, data = rounds_of(scene.boosted(scene.query.round or 1))[-1], scene.data
    truths = true_values(data.labels, data.table)
    wrong = data.everything().where(objects(values_for(step.tree, data.table)) != objects(truths))
    if not 0 < len(wrong.index) <= FEW_ROWS:
        return step, Stage("error", fraction(step.missed))
    shares = (ratio(weight, data.root.total) for weight in row_weights(scene, wrong))
    return step, Stage("error", Sum(tuple(Stage("weight", fraction(w)) for w in shares)))


def round_error(scene: Scene) -> Worked:
    return Worked(_round(scene)[1])


def round_alpha(scene: Scene) -> Worked:
    step, error = _round(scene)
    if not step.missed:
        raise PurtreeError(f"Round {scene.query.round} makes no error, so its alpha is infinite.")
    if odds(step) == 1:
        return Worked(fraction(0))
    return Worked(written(say_for, error, len(scene.data.labels or ()) - 1))


def round_loss(scene: Scene) -> Worked:
    """The loss that a round of gradient boosting leaves. Exact squares are written out."""
    is_rounded = loss_of(scene.booster(GradientBoosting)).places
    step = corrections_of(scene.boosted(scene.query.round or 1))[-1]
    if is_rounded or len(scene.training.table) > FEW_ROWS:
        return Worked(decimal(step.sse))
    after = Scene(evolve(scene.query, round=(scene.query.round or 1) + 1), scene.table, "variance")
    rows = after.data.everything()
    squares = (Power(Stage("residual", decimal(y)), fraction(2)) for y in row_targets(after, rows))
    return Worked(Sum(tuple(map(times, row_weights(after, rows), squares))))
