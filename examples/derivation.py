"""Prints the worked derivation of the golf tree, and why it predicts what it does for one day."""

from attrs import evolve

import purtree as pt

golf = pt.datasets.golf()
tree = pt.grow(evolve(pt.ID3, criterion="gini"), golf)

# With the table, the derivation also lists each node's rows. To hand it out, write
# pt.save("solution.html", derivation), or name a .pdf, .tex or .md file.
derivation = pt.explain(tree, table=golf)
print(pt.render("text", derivation))

print(pt.render("text", pt.why(tree, {"outlook": "rainy", "humidity": "normal"})))
