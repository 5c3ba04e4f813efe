"""Split search, growth, pruning and the training of ensembles."""
