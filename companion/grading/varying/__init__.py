"""A different model for every student.

An author's `draw(rng)` gives a `Variant`, which is code. `issue` proves it, and turns it
into an `Issued`, which is plain data. A course stores that, and needs nothing else to
show the paper, mark it or write its solution.
"""
