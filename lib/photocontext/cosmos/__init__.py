"""COSMOS: matching, grounding and out-of-context detection."""
