"""What every other folder needs: boxes, photos, files, the cache, training, statistics and stored results."""

import lazy_loader

_FACE = {
    "boxes": ["area", "iou"],
    "devices": ["device", "mixed_precision", "unused_gpu"],
    "files": ["file_digest"],
    "folders": ["BUNDLED", "recorded_results"],
    "photos": ["open_reduced", "square_pixels"],
    "profiles": ["ROLES", "PaperModels", "Schedule"],
    "results": ["Table", "load_scores", "load_tables"],
    "scores": ["Scores"],
    "statistics": ["differences", "summarise", "tidy"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_FACE)
