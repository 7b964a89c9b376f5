"""Our own out-of-context checker, the tests of its behaviour, and the audit of the benchmark that it is scored on."""

import lazy_loader

_FACE = {
    "cascade": ["Cascade"],
    "evidence": ["Evidence", "unordered"],
    "model": ["Checker"],
    "pairs": ["built_pairs", "is_dev", "part", "photo_decides"],
    "scales": ["Scale"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["audit", "behaviour", "same_object"], _FACE)
