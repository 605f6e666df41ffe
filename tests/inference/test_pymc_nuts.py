import signal
from contextlib import suppress

import pytest

from companion.inference import pymc_nuts


def test_ctrl_c_stops_the_fit_though_pymc_swallows_it(monkeypatch):
    def sample(*args, **kwargs):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return "the draws so far"

    monkeypatch.setattr(pymc_nuts.pm, "sample", sample)
    with pytest.raises(KeyboardInterrupt):
        pymc_nuts.sample(None)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
