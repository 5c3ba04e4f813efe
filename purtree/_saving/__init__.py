"""Models as JSON, both ways. docs/saving.md defines the format."""

from purtree._errors import PurtreeError
from purtree._saving.json_text import opened, sealed
from purtree._saving.read_model import read_model
from purtree._saving.records import Misread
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


def loads(text: str | bytes) -> Model:
    """The model that `dumps` wrote. To check it against its data, use `verify`."""
    return loads_from("The text", text)


def loads_from(source: str, text: str | bytes) -> Model:
    """`loads`, with messages that call the text `source`."""
    record = opened(source, text)
    try:
        return read_model(record)
    except Misread as error:
        where = f" at {', '.join(error.places)}" if error.places else ""
        raise PurtreeError(
            f"{source} is a damaged model{where}: {error}. Restore it, or save the model again."
        ) from None
