"""From records to a model."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from attrs import evolve, fields

from purtree._errors import PurtreeError
from purtree._saving.read_nodes import NodeReader, read_reviews
from purtree._saving.records import (
    Fields,
    Misread,
    Record,
    among,
    expected,
    flag,
    list_of,
    or_null,
    require,
    text,
)
from purtree._saving.scalars import (
    NUMBER,
    read_amount,
    read_label,
    read_number,
    read_real,
    read_whole,
)
from purtree._saving.write_model import ENSEMBLES, METHODS
from purtree._tree.ensemble import (
    AdaBoost,
    Bag,
    Correction,
    Ensemble,
    EnsembleRecipe,
    Forest,
    GradientBoosting,
    Member,
    Model,
    Round,
)
from purtree._tree.nodes import Node
from purtree._tree.pruning import CostComplexity, Method, Pessimistic, Pruning, ReducedError, Review
from purtree._tree.recipe import Recipe, is_regression
from purtree._tree.tree import Feature, Tree

T = TypeVar("T")


def read_model(value: Record) -> Model:
    record = Fields(value)
    kinds = {name: kind for kind, name in ENSEMBLES.items()}
    name = record.take("model", among(["tree", *kinds]))
    return _tree(record) if name == "tree" else _ensemble(kinds[name], record)


def _made(make: Callable[..., T], **settings: object) -> T:
    try:
        return make(**settings)
    except PurtreeError as error:
        raise Misread(str(error)) from None


def _settings(kind: Any, value: object) -> Any:
    """A recipe or a method. Its own class checks the values, but is lax about their types."""
    record = Fields(value)
    given = {
        f.name: record.take(f.name, partial(_settings, Recipe) if f.name == "recipe" else _setting)
        for f in fields(kind)
    }
    settings = record.done(_made(kind, **given))
    for name, setting in given.items():
        if type(getattr(settings, name)) is not type(setting):
            raise expected(f"another kind of value for {name}", setting)
    return settings


def _setting(value: object) -> object:
    if value is None or isinstance(value, bool):
        return value
    return value if isinstance(value, str) and not NUMBER.fullmatch(value) else read_number(value)


def _columns(record: Fields, recipe: Recipe) -> dict[str, Any]:
    target, features = record.take("target", _feature), record.each("features", "feature", _feature)
    names = {target.name, *(feature.name for feature in features)}
    require(len(names) == len(features) + 1, "two columns have the same name")
    require(
        target.values is None if is_regression(recipe) else target.values,
        "the target needs labels in classification, and null in regression",
    )
    return {
        "target": target,
        "features": features,
        "weight": record.take("weight", or_null(text)),
        "missing_values": record.maybe("missing_values", list_of(text), tuple[str, ...]()),
    }


def _feature(value: object) -> Feature:
    record = Fields(value)
    name, values = record.take("name", text), record.take("values", or_null(list_of(read_label)))
    require(values is None or len(set(values)) == len(values), "a value is listed twice")
    return record.done(Feature(name, values))


def _tree(record: Fields) -> Tree:
    recipe = record.take("recipe", partial(_settings, Recipe))
    columns = _columns(record, recipe)
    reader = NodeReader(recipe, columns["features"], columns["target"])
    root = reader.root(record)
    pruning = None
    if "pruning" in record:
        for method, before, reviews in record.each("pruning", "pruning", partial(_step, reader)):
            require(
                not (is_regression(recipe) and isinstance(method, Pessimistic)),
                "a regression tree has no pessimistic pruning",
            )
            pruning = Pruning(method, Tree(before, recipe, **columns, pruning=pruning), reviews)
    return record.done(Tree(root, recipe, **columns, pruning=pruning))


def _step(reader: NodeReader, value: object) -> tuple[Method, Node, tuple[Review, ...]]:
    record = Fields(value)
    name = record.take("method", among(METHODS.values()))
    method = record.take("settings", partial(_method, name))
    before = reader.root(record)
    return record.done((method, before, read_reviews(reader, method, before, record)))


def _method(name: str, value: object) -> Method:
    if name == METHODS[Pessimistic]:
        method: Pessimistic = _settings(Pessimistic, value)
        return method
    record = Fields(value)
    if name == METHODS[ReducedError]:
        return record.done(ReducedError(None, cut_ties=record.take("cut_ties", flag)))
    alpha, risk = record.take("alpha", read_real), record.take("risk", text)
    return record.done(_made(CostComplexity, alpha=alpha, risk=risk))


def _ensemble(kind: type, record: Fields) -> Ensemble:
    recipe: EnsembleRecipe = record.take("recipe", partial(_settings, kind))
    ensemble = Ensemble(recipe, (), **_columns(record, recipe.recipe))
    members = record.each("members", "member", partial(_member, ensemble))
    most = recipe.trees if isinstance(recipe, Forest) else recipe.rounds
    least = 1 if isinstance(recipe, AdaBoost) else most  # only AdaBoost may end early
    require(least <= len(members) <= most, "the recipe asks for another number of trees")
    require(
        all(member.missed for member in members[:-1] if isinstance(member, Round)),
        "AdaBoost goes on after a round without error",
    )
    if isinstance(recipe, Forest):
        draws = [member.draw for member in members if isinstance(member, Bag)]
        sizes = {*map(len, draws), *map(sum, draws)}
        require(len(sizes) == 1, "a tree does not draw as many rows as the table has")
        ensemble = evolve(ensemble, held_out=record.take("out_of_bag", or_null(read_amount)))
    if isinstance(recipe, GradientBoosting):
        ensemble = evolve(ensemble, start=record.take("start", read_number))
    return record.done(evolve(ensemble, members=members))


def _member(ensemble: Ensemble, value: object) -> Member:
    record = Fields(value)
    tree = record.take("tree", lambda value: _tree(Fields(value)))
    ours, theirs = ((model.target, *model.features) for model in (tree, ensemble))
    if isinstance(ensemble.recipe, Forest):
        fits = len(ours) == len(theirs) and all(map(_is_part, ours, theirs))
        require(fits, "the tree's columns are not the forest's")
        return record.done(Bag(tree, record.take("draw", list_of(read_whole))))
    require(ours == theirs, "the tree's columns are not the ensemble's")
    if isinstance(ensemble.recipe, GradientBoosting):
        return record.done(Correction(tree, record.take("loss", read_amount)))
    error = record.take("error", read_amount)
    require(error <= 1, "the error is above 1")
    require(not error or len(tree.target.values or ()) > 1, "a tree of one class has an error")
    return record.done(Round(tree, error, rounded=record.maybe("rounded", flag, False)))


def _is_part(part: Feature, whole: Feature) -> bool:
    """A bootstrap sample may lack some of a column's values."""
    if part.values is None or whole.values is None:
        return part == whole
    return part.name == whole.name and set(part.values) <= set(whole.values)
