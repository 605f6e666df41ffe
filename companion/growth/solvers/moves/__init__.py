"""The moves of one walker on a logistic model, in Python that Numba can compile.

target:      what a walker holds, and its log posterior
proposals:   steps from one curve to another
population:  the pooled model's moves of all the taxa at once
sweep:       the moves of each taxon, and the loop over all moves
"""
