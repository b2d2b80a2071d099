"""plainfit beside its fastest peers: `python -m benchmarks GROUP`."""
