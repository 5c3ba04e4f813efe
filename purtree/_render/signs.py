"""What every printer of terms agrees on, whether it sets them in a line or in two dimensions."""

from collections.abc import Iterator

from purtree._exact.terms import Negative, Numeral, Product, Stage, Sum, Term


def bare(term: Term) -> Term:
    """`term` without the wrappers that print as nothing, and with a numeral's sign set apart."""
    match term:
        case Stage(_, inner) | Sum((inner,)) | Product((inner,)):
            return bare(inner)
        case Sum(()):
            return Numeral(0, "0")
        case Product(()):
            return Numeral(1, "1")
        case Numeral(value, text) if text.startswith(("-", "−")):
            return Negative(Numeral(-value, text[1:]))
    return term


def signed(terms: tuple[Term, ...]) -> Iterator[tuple[str, Term]]:
    """The later terms of a sum, each with the sign that joins it: a + (−b) is written a − b."""
    for term in map(bare, terms):
        yield ("−", term.term) if isinstance(term, Negative) else ("+", term)
