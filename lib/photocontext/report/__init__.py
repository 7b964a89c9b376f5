"""Tables and figures, drawn from stored results. Nothing here imports torch."""
