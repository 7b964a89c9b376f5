"""A run of the study: what the notebooks start from, and what executes them."""

import lazy_loader

_FACE = {
    "caption_lab": ["CaptionLab", "diversity_rows", "own_post", "post_statistics"],
    "cosmos_lab": ["CosmosLab", "heads_of", "phrase_controls", "phrase_test", "twin_test"],
    "course": ["mark", "source"],
    "real_captions": ["RealCaptions"],
    "provenance": ["recipe"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_FACE)
