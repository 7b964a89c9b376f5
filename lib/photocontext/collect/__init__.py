"""People's own data: a corpus from saved pages and dumps, its labels, and ratings of captions."""
