"""Input checks, written once. Kernels check no bounds, so all that reaches one passes here."""
