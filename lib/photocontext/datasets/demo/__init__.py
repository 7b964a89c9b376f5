"""The demo world: seeded collages with invented words, written in the published formats."""
