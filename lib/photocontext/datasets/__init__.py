"""One reader for each published format, the reader of users' own tables, and the demo world."""

from . import twins
from .catalogue import SOURCES
from .cosmos import as_captions, read_labelled_pairs
from .demo.sources import write_dumps, write_pages
from .rows import Split, describe
