"""`check` and `ground`: the shipped models, on a user's own photos and texts."""
