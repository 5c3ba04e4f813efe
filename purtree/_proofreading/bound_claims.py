"""The figures that were bound to the data, as a claims file that holds its own table."""

from collections import Counter
from collections.abc import Sequence

from purtree._claims.claims_writer import claim_entry, lines, table_entries
from purtree._errors import PurtreeError
from purtree._proofreading.findings import Finding


def claims_text(source: str, findings: Sequence[Finding]) -> tuple[str, int]:
    """The file, and how many figures it leaves out because they are about other tables."""
    bound = [(f.statement.figure, f.reading) for f in findings if f.reading.claim]
    if not bound:
        raise PurtreeError(
            f"No figure of {source} is bound to a data table, so there are no claims to write. "
            "Give the table with --data."
        )
    [(commonest, count)] = Counter(id(reading.table) for _, reading in bound).most_common(1)
    kept = [(text, r.claim, r.table) for text, r in bound if id(r.table) == commonest and r.claim]
    table = kept[0][2]
    assert table is not None
    reading, data = table_entries(table)
    claims = (
        claim_entry(claim) | {"printed": claim.printed, "note": f"line {text.line}"}
        for text, claim, _ in kept
    )
    parts = [lines({"source": source, **reading}), "[data]\n" + lines(data)]
    parts += ("[[claim]]\n" + lines(claim) for claim in claims)
    return "\n\n".join(parts) + "\n", len(bound) - count
