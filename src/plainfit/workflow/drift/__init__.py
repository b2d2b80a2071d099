"""Whether the columns of a table have moved, against another table or from period to period.

`files` and `periods` each give a reference and the parts to hold against it, `columns` compares one
column, and `measure` joins these steps.
"""
