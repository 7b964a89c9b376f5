"""Contextual image captioning (Nag Chowdhury et al., 2021), and our own captioners."""

import lazy_loader

_FACE = {
    "model": ["CONTEXTUAL", "IMAGE_ONLY", "POINTER", "SCRATCH", "TEXT_ONLY", "Attention", "Captioner"],
    "examples": ["Vocabulary"],
    "writer": ["Reader"],
    "picker": ["Picker"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["controls", "drafts", "metrics", "splits"], _FACE)
