"""Frozen pretrained models. Each is a small description of itself that loads its weights on first use."""
