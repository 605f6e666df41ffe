"""A fit as a reader would bring it, with nothing of ours in it."""

import arviz as az


def own_fit(posterior, log_lik, observed):
    groups = {"posterior": posterior, "log_likelihood": {"seen": log_lik}}
    return az.from_dict(groups | {"observed_data": {"seen": observed}})
