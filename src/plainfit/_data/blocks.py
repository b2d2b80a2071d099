"""Rows as blocks."""


def row_slices(n_rows: int, block_rows: int) -> list[slice]:
    """Consecutive blocks of `block_rows` rows; the last may be shorter."""
    step = max(1, block_rows)
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
