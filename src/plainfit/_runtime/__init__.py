"""What every kernel stands on: compilation, the disk cache, threads and progress."""
