"""How `posterior_numbers` and `reported_numbers` judge a number.

reference: draws of the posterior, and of the usual wrong ones (rivals), from
importance/ or else from fitting (NUTS) -> margins: each number's error
-> study: all that for one table -> key -> separation: whether it tells them apart
at_home: the check of reported numbers, which gives no mark
"""
