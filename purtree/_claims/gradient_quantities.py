"""The quantities of a round of gradient boosting or XGBoost. By default, of the first round."""

from attrs import evolve

from purtree._claims.context import Scene
from purtree._claims.node_quantities import of_node, of_split
from purtree._claims.queries import Worked
from purtree._criteria import similarity as formulas
from purtree._criteria.criterion import Sums
from purtree._ensembles import log_loss
from purtree._ensembles.gradient_boosting import GradientBoosting, loss_of
from purtree._ensembles.xgboost import XGBoost
from purtree._errors import PurtreeError
from purtree._exact.rationals import ratio, rational
from purtree._exact.terms import Product, Stage, Sum, decimal
from purtree._exact.working import written
from purtree._tree.predict_row import tree_value


def _in_round(scene: Scene) -> Scene:
    return Scene(evolve(scene.query, round=scene.query.round or 1), scene.table)


def similarity(scene: Scene) -> Worked:
    l2, scene = scene.booster(XGBoost).l2, _in_round(scene)
    return of_node(scene, written(formulas.similarity, l2, scene.tally.sums))


def similarity_gain(scene: Scene) -> Worked:
    l2, scene = scene.booster(XGBoost).l2, _in_round(scene)
    return of_split(scene, written(formulas.similarity_gain, l2, scene.branches))


def _slopes(scene: Scene) -> Sums:
    """The Σh and the Σr of a node's rows."""
    data, fit = scene.training, scene.state
    weights, unit = data.weights_of(scene.rows)
    pairs = fit.curvatures, fit.residuals
    return [ratio((weights * parts[scene.rows.index]).sum(), unit * of) for parts, of in pairs]


def cover(scene: Scene) -> Worked:
    scene.booster(GradientBoosting)
    scene = _in_round(scene)
    return of_node(scene, decimal(_slopes(scene)[0]))


def leaf_value(scene: Scene) -> Worked:
    """What the rows would be given as a leaf, before the learning rate."""
    l2, scene = getattr(scene.booster(GradientBoosting), "l2", 0), _in_round(scene)
    return of_node(scene, written(formulas.output, l2, _slopes(scene)))


def log_odds(scene: Scene) -> Worked:
    """Those of the start or, given a row, what the model says of that row."""
    recipe, row = scene.booster(GradientBoosting), scene.query.row
    if not loss_of(recipe).classifies:
        raise PurtreeError('log_odds needs a recipe with loss = "log_loss".')
    if row is None and scene.query.round:
        raise PurtreeError("After a round, each row has its own log-odds. Give a row.")
    model = scene.boosted((scene.query.round or recipe.rounds) if row else 1)
    start = Stage("log", written(log_loss.log_odds, model.start))
    values = (rational(tree_value(tree, row)) for tree in model.trees if row)
    steps = (Product((decimal(recipe.learning_rate), Stage("mean", decimal(v)))) for v in values)
    return Worked(Sum((start, *steps)))
