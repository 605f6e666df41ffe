"""The quick fit: importance sampling on a model's formulas, with nothing to compile.

supports: each family's range -> density: the log density, group by group
-> groups: their effects, given the shared unknowns; proposal: for the shared unknowns
-> sampling: adapt the proposal, and draw -> fitter: diagnostics, and the rivals
"""
