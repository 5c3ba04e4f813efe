"""The search for each feature's best split."""
