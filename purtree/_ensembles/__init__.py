"""Forests and boosting, a file for each method."""
