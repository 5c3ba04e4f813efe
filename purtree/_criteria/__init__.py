"""Tallies, and the criteria that score a split by them."""
