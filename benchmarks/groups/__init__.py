"""One module a group. Each has `WORKLOADS`: a dict from a name to a function `scale -> Trial`."""
