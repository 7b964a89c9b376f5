"""Contextual image captioning (Nag Chowdhury et al., 2021)."""
