"""glibc gives large blocks back to the system at once, and faulting them in again costs a quarter of torch's speed."""

import ctypes
import sys

KEPT_BYTES = 2**30
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Make this process keep freed blocks for use again."""
    if sys.platform == "linux":
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, KEPT_BYTES)
