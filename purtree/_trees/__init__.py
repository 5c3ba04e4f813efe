"""The values: recipes, nodes, the trail and ensembles, and what can be read off them."""
