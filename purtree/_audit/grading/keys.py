"""The teacher's side of an exercise: its table, its recipe and the figures that it asks for."""

from collections import Counter
from pathlib import Path
from typing import Any

from attrs import field, frozen

from purtree._audit.claims.claim import Claim, claim_from, subject
from purtree._audit.claims.files import READING, at, read_toml, table_in
from purtree._audit.claims.options import as_recipe, refuse_unknown
from purtree._audit.claims.quantities import answer_in, scene_of
from purtree._errors import PurtreeError, quoted
from purtree._tables.table import Table, require_table
from purtree._trees.recipes import ID3, Recipe
from purtree._trees.rows import sample
from purtree._trees.settings import whole

_SETTINGS = ["recipe", "base", "ddof"]
_KEYS = ["exercise", "source", "note", "data", *READING, *_SETTINGS, "decimals", "claim"]
_SPELLINGS = {"gini": "Gini", "sd": "SD", "std": "SD", "sse": "SSE", "cv": "CV"}
_ANSWERING = ("printed", "between", "working", "expect", "note")


def one_tree(recipe: object) -> Recipe:
    if not isinstance(recipe, Recipe):
        raise PurtreeError(
            f"An exercise needs the recipe of one tree, such as purtree.ID3, not {quoted(recipe)}."
        )
    return recipe


@frozen(repr=False)
class Key:
    """`figures` are claims with nothing printed yet. An answer needs `decimals` places."""

    recipe: Recipe = field(converter=one_tree)
    table: Table = field(converter=require_table)
    name: str = field(default="", kw_only=True)
    figures: tuple[Claim, ...] = field(default=(), kw_only=True)
    decimals: int = whole(2, least=0, kw_only=True)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {quoted(self.name)}: {len(self.table)} rows>"


def blank_claim(entry: object, settings: dict[str, Any] | None = None) -> Claim:
    """What a [[claim]] table is about, without whatever it says of it."""
    if isinstance(entry, dict):
        entry = {key: value for key, value in entry.items() if key not in _ANSWERING}
        entry["printed"] = ""
    return claim_from(entry, settings)


def in_words(claim: Claim) -> str:
    """A figure as the sheets name it: "weighted Gini of outlook"."""
    words = (_SPELLINGS.get(word, word) for word in claim.quantity.split("_"))
    return " ".join(words) + subject(claim).removeprefix(claim.quantity)


def read_key(path: Path) -> Key:
    """A key file. Its faults are found here, so that none is laid at a student's door."""
    with at(path):
        return _key(path, read_toml(path))


def _key(path: Path, content: dict[str, Any]) -> Key:
    if not isinstance(content.get("data"), str | dict):
        raise PurtreeError(
            'It is not a key, since it has no table. Give the key first, or add data = "table.csv".'
        )
    refuse_unknown("A key", content, _KEYS)
    recipe = one_tree(as_recipe(content.get("recipe", ID3)))
    settings = {name: content[name] for name in _SETTINGS if name in content} | {"recipe": recipe}
    entries = content.get("claim", [])
    figures = [blank_claim(e, settings) for e in (entries if type(entries) is list else [entries])]
    for asked, times in Counter(map(subject, figures)).items():
        if times > 1:
            raise PurtreeError(f"It asks twice for {asked}. Ask once.")
    table = table_in(path, content)
    sample(recipe, table)
    for figure in figures:
        answer_in(scene_of(figure, table))
    name, decimals = str(content.get("exercise", path.stem)), content.get("decimals", 2)
    return Key(recipe, table, name=name, figures=tuple(figures), decimals=decimals)
