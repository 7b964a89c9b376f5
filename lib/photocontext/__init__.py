"""A reproducible study of COSMOS and contextual captioning.

The commands and the stored formats are the public surface (docs/commands.md, docs/data.md).
The modules are what the notebooks are made of, and change with them.
"""

import os

from photocontext import _moved

__version__ = "0.1.0"

# transformers imports TensorFlow whenever it is installed, which costs seconds and GPU memory.
os.environ.setdefault("USE_TF", "0")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # A few operators have no version for Apple's GPUs.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
_moved.install()
