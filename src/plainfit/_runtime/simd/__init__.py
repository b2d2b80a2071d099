"""Explicit vector instructions for kernels.

LLVM vectorises simple loops, but it will not hold a tile of accumulators in registers or turn a
comparison into a bitmask. A vector here is a plain LLVM vector of any length, so one source serves
AVX2, AVX-512 and NEON. Operators work lane by lane, and a scalar stands for itself in every lane.
"""
