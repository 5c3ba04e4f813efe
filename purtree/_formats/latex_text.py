"""Any text as LaTeX that prints it, and that pdflatex takes with T1 fonts."""

import unicodedata

from purtree._trees.phrases import visible

_SPECIAL = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    # After \\ or \item, LaTeX would read these as arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\u00a0": "~",
}
_MATHS = dict(
    zip(
        "≤≥≈≠−×·±∞→←∈∉√∑∅′αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        r"""\le \ge \approx \ne - \times \cdot \pm \infty \to \leftarrow \in \notin \surd \sum
        \emptyset ' \alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda
        \mu \nu \xi \pi \rho \sigma \tau \upsilon \varphi \chi \psi \omega \Gamma \Delta \Theta
        \Lambda \Xi \Pi \Sigma \Phi \Psi \Omega""".split(),
        strict=True,
    )
)


def escape(text: str) -> str:
    """`text` for LaTeX's text mode."""
    return "".join(map(_character, unicodedata.normalize("NFC", visible(text))))


def _character(c: str) -> str:
    if c in _SPECIAL:
        return _SPECIAL[c]
    if c in _MATHS:
        return rf"\ensuremath{{{_MATHS[c]}}}"
    return (
        c if c.isascii() or "À" <= c <= "ÿ" or c in "–—‘’“”…²³½°" else f"{{[}}U+{ord(c):04X}{{]}}"
    )
