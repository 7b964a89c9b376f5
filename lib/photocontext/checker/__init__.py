"""Our own out-of-context checker, the tests of its behaviour, and the audit of the benchmark that it is scored on."""

import lazy_loader

_FACE = {"evidence": ["Evidence"], "model": ["Checker"], "pairs": ["is_dev", "part", "photo_decides"]}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["audit", "behaviour", "same_object"], _FACE)
