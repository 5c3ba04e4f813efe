"""A tree as rules and as code. Each says what `predict` says, or is refused with the reason."""

from purtree._render.exports.python import tree_python
from purtree._render.exports.rules import tree_rules
from purtree._render.exports.sql import tree_sql

__all__ = ["tree_python", "tree_rules", "tree_sql"]
