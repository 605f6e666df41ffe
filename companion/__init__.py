"""A textbook companion for Bayesian modelling in PyMC and BlackJAX.

The public names are listed in `__init__.pyi`. Each loads on first use, because
importing JAX, PyMC or ArviZ takes seconds.

Importing this package turns on float64 in JAX, here and nowhere else. In JAX's
default float32, sigmoid(17) rounds to 1 and a Jacobian built from it is -inf.

While nbgrader runs a notebook, importing it also makes the kernel skip the cells that
only draw results: see `problems/demos.py`.
"""

import os
import sys
from importlib import import_module

import lazy_loader

os.environ["JAX_ENABLE_X64"] = "1"  # read when JAX is imported
if "jax.numpy" in sys.modules:  # a library may have put a lazy stand-in under "jax"
    sys.modules["jax"].config.update("jax_enable_x64", True)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if os.environ.get("NBGRADER_EXECUTION") and "IPython" in sys.modules:
    import_module("companion.problems.demos").skip_demos()
