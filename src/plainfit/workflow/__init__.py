"""Whole jobs: tables in, plain results out. The command line only parses and prints."""
