"""The steps of `train`, and those that `evaluate` shares with it."""
