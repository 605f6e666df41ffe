"""Assessed papers, with a different model for every student.

A story (`stories`) and a choice of building blocks (`outcomes`, `priors`) make a
`Design`, whose model is a list of formulas. From those come its table (`simulating`),
its code in each library (`code`) and its words (`telling`). A paper asks about those.
"""
