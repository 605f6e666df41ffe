"""The rat model in PyMC, which adds every Jacobian unasked."""

import pandas as pd
import pymc as pm


def pymc_model(data: pd.DataFrame) -> pm.Model:
    """y ~ Binomial(n, theta), theta ~ Beta(a, b), p(a, b) = const (a + b)^(-5/2)."""
    groups = data.get("group", range(1, len(data) + 1))
    with pm.Model(coords={"group": list(groups)}) as model:
        a = pm.HalfFlat("a")
        b = pm.HalfFlat("b")
        pm.Potential("hyperprior", -2.5 * pm.math.log(a + b))
        theta = pm.Beta("theta", a, b, dims="group")
        n, y = data["n"].to_numpy(), data["y"].to_numpy()
        pm.Binomial("y", n=n, p=theta, observed=y, dims="group")
    return model
