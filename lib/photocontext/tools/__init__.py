"""`check`, `ground` and `caption`: the shipped models, on a user's own photos and texts."""

import lazy_loader

_FACE = {"answers": ["Answer"], "methods": ["caveat"], "shipped": ["MODELS"], "stored_heads": ["load_head"]}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_FACE)
