"""A reproducible study of COSMOS and contextual captioning. docs/python.md lists what is public."""

import os
from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from photocontext.core.errors import StudyError
    from photocontext.report.scoring import score
    from photocontext.run.study import Study
    from photocontext.tools.asking import caption, check, ground

__version__ = "0.1.0"
_FACE = {
    "core.errors": ["StudyError"],
    "report.scoring": ["score"],
    "run.study": ["Study"],
    "tools.asking": ["caption", "check", "ground"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_FACE)

os.environ.setdefault("USE_TF", "0")  # Or transformers imports TensorFlow, which costs seconds and GPU memory.
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # A few operators have no version for Apple's GPUs.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
