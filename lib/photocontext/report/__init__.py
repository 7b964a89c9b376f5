"""Tables and figures, drawn from stored results. Nothing here imports torch."""

from . import pictures
from .charts import chart
from .claims import claims_table, headline_table
from .figures import write_figures
from .tables import as_reported, latex, side_by_side, wide
from .verdicts import orderings, repaired_orderings
