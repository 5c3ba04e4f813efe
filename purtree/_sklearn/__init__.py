"""What `purtree.sklearn` is made of. Only that module may import this package."""
