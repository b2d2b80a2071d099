"""The parts from which the `sweep` and `small` groups are put together."""
