"""Documents and trees as text, pages, pictures and code."""
