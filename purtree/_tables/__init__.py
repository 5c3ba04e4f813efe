"""The immutable table, and the ways to get one: from memory, data frames and files."""
