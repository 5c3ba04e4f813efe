"""The search in numpy."""
