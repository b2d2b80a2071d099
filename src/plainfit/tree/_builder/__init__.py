"""The one tree builder, behind trees and forests, classification and regression.

From the outside in:

    grower       shares the trees out among the threads, and returns them finished
    branches     shares out one tree, where there are more threads than trees
    workshop     one thread's arrays
    growth       the main loop: open a node, split it, queue its children
    splits       tries a node's columns
    partition    moves its rows left and right
    categories   puts a node's categories in order, so that they can be cut like numbers
    tallies      the best cut of ordered rows, for criteria that depend on sums
    medians      the same for absolute error
    criteria     what a cut gains
    targets      a node's labels or numbers, as amounts to add up
    histogram    those amounts, by bucket
    trends       monotonic constraints
    columns      a node's rows in one column, as ranks, which `ranking` and `distinct` make once
    sparse       the same for a sparse matrix
"""
