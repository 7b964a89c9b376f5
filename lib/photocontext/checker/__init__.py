"""Our own out-of-context checker, and the audit of the benchmark that it is scored on."""

from . import audit, same_object
from .evidence import Evidence, unordered
from .model import Checker, Scale
from .pairs import built_pairs, is_dev, part, photo_decides
