"""Documents and trees as text, pages, pictures, code and JSON."""
