"""Let a database count, and grow the tree of all its rows from the counts alone.

    python examples/group_by.py

A weight of 3 is exactly three copies of a row. So one row for each distinct combination, with
COUNT(*) as its weight, gives the tree of the raw rows: every count, gain and tie is the same.
"""

import sqlite3
from contextlib import closing
from random import Random

import purtree as pt


def customers(count):
    """Made-up customers. Those who pay monthly and call often tend to leave."""
    random = Random(0)
    for _ in range(count):
        contract = random.choice(["monthly", "yearly", None])
        calls = random.randrange(6)
        risk = 0.7 if contract == "monthly" and calls > 2 else 0.1
        yield contract, calls, "yes" if random.random() < risk else "no"


def query(database, sql):
    cursor = database.execute(sql)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def main():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE customers (contract TEXT, calls INTEGER, churned TEXT)")
        database.executemany("INSERT INTO customers VALUES (?, ?, ?)", customers(50_000))
        rows = query(database, "SELECT * FROM customers")
        groups = query(
            database, "SELECT *, COUNT(*) AS n FROM customers GROUP BY contract, calls, churned"
        )

    from_rows = pt.grow(pt.CART, pt.table(rows, target="churned"))
    from_groups = pt.grow(pt.CART, pt.table(groups, target="churned", weight="n"))
    print(f"{len(rows):,} rows: {from_rows!r}")
    print(f"{len(groups):,} groups: {from_groups!r}")
    print(f"The same tree: {from_rows == from_groups}")


if __name__ == "__main__":
    main()
