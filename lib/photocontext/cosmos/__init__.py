"""COSMOS as published: matching, grounding and out-of-context detection."""
