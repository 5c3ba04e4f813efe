"""Models as JSON, both ways. docs/saving.md defines the format."""

from collections.abc import Iterable, Sequence

from purtree._criteria.own import Criterion
from purtree._errors import PurtreeError, quoted
from purtree._saving.json_text import opened, sealed
from purtree._saving.read_model import read_model
from purtree._saving.records import Misread
from purtree._saving.settings import LackingCriterion
from purtree._saving.write_model import model_record
from purtree._tree.ensemble import Model, require_model


def dumps(model: Model) -> str:
    """A tree or an ensemble as JSON, with its recipe, its columns and its whole trail.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.ID3, pt.datasets.golf())
    >>> pt.loads(pt.dumps(tree)) == tree
    True
    """
    return sealed(model_record(require_model(model)))


def loads(text: str | bytes, *, criteria: Iterable[Criterion] = ()) -> Model:
    """The model that `dumps` wrote. To check it against its data, use `verify`.

    A file only names a criterion of your own, so give that among the `criteria`.
    """
    known = tuple(criteria) if isinstance(criteria, Iterable) else (criteria,)
    if not all(isinstance(criterion, Criterion) for criterion in known):
        raise PurtreeError(f"criteria takes a list of Criterion values, not {quoted(criteria)}.")
    return loads_from("The text", text, known)


def loads_from(source: str, text: str | bytes, criteria: Sequence[Criterion] = ()) -> Model:
    """`loads`, with messages that call the text `source`."""
    record = opened(source, text)
    try:
        return read_model(criteria, record)
    except LackingCriterion as lacking:
        raise PurtreeError(
            f"{source} was grown by the criterion {quoted(str(lacking))}, but a file holds no "
            "code. Open it in Python, with purtree.loads(text, criteria=[that Criterion])."
        ) from None
    except Misread as error:
        where = f" at {', '.join(error.places)}" if error.places else ""
        raise PurtreeError(
            f"{source} is a damaged model{where}: {error}. Restore it, or save the model again."
        ) from None
