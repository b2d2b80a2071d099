"""Groups of similar rows, and whether they are real.

`space` turns columns into points, `sweep` tries each number of clusters against `chance`, and
`profiles` describes the chosen ones in the columns' own units. `find` joins these steps.
"""
