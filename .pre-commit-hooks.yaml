- id: purtree-proofread
  name: purtree proofread
  description: Find the wrong figures in worked examples of decision trees.
  entry: purtree proofread
  language: python
  files: (?i)\.(md|markdown|qmd|rmd|myst|mdx|tex|ltx|latex|html?|xhtml|ipynb|txt)$
