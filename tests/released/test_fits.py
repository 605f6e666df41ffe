"""A fit that a release saved gives the same numbers under today's package."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.released.releases import TODAY

PROGRAMS = Path(__file__).with_name("programs")


@pytest.mark.slow
def test_saved_fits_open_and_give_the_same_numbers(release, tmp_path):
    release.companion("fit", "rats", "--out", tmp_path / "rats")
    release.companion(
        "fit", "growth", "--curve", "logistic", "--out", tmp_path / "growth"
    )
    release.python(PROGRAMS / "save_fits.py", folder=tmp_path)

    for study in ("rats", "growth"):
        assert "predictive_low" in TODAY.companion("predict", tmp_path / study)
    pooled = tmp_path / "growth pooled.nc"
    assert " new " in TODAY.companion("predict", pooled, "--new")
    assert "best score" in TODAY.companion(
        "compare", pooled, tmp_path / "growth by PyMC.nc"
    )

    then = json.loads(release.python(PROGRAMS / "use_fits.py", folder=tmp_path))
    now = json.loads(TODAY.python(PROGRAMS / "use_fits.py", "draw", folder=tmp_path))
    assert len(then["compare"]) == 4
    for name, values in then.items():
        # The draws and the seeds are the same, so there is no Monte Carlo error to allow.
        np.testing.assert_allclose(now[name], values, rtol=1e-6, err_msg=name)
