"""What tells free text from long labels, for the table reader and the encoder alike."""

_MOST_WORDS_OF_A_LABEL = 6
_FEW_LABELS, _MANY_LABELS = 10, 1000


def is_prose(words_per_cell: float, n_distinct: int, n_cells: int) -> bool:
    """Whether the cells are sentences that mostly differ, or that are too many to be labels."""
    most_labels = min(max(n_cells / 2, _FEW_LABELS), _MANY_LABELS)
    return words_per_cell > _MOST_WORDS_OF_A_LABEL and n_distinct > most_labels
