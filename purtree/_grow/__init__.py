"""Growing a tree. Start reading at `recursion`."""
