"""`photocontext benchmark`: each fast path beside the slow way, in one run, on generated data."""
