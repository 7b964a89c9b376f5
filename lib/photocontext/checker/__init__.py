"""Our own out-of-context checker, and the audit of the benchmark that it is scored on."""
