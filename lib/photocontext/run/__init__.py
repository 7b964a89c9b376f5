"""A run of the study: what the notebooks start from, and what executes them."""
