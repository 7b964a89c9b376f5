"""Progress lines for long work, kept out of the notebooks' stored outputs."""

import logging
import sys
import time


class _NowAndThen(logging.Filter):
    """Lets through every warning, and a progress line at most every 20 seconds."""

    def __init__(self) -> None:
        super().__init__()
        self.last = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno > logging.INFO:
            return True
        if due := time.monotonic() - self.last > 20:
            self.last = time.monotonic()
        return due


def show_progress() -> None:
    """Send the package's log to the process's own standard error, which under `run` is the terminal."""
    log = logging.getLogger("photocontext")
    if not log.handlers:
        handler = logging.StreamHandler(sys.__stderr__)
        handler.setFormatter(logging.Formatter("    %(message)s"))
        handler.addFilter(_NowAndThen())
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False
