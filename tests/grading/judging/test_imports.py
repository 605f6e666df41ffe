import subprocess
import sys

PROGRAM = """
import sys
import arviz  # which puts a lazy stand-in for JAX in sys.modules
from companion.grading import call
from companion.grading.judging.observation import observe
assert observe(call("x"), lambda: 1.0, [{}]).outputs
print("jax.numpy" in sys.modules)
"""


def test_an_answer_without_jax_does_not_wait_for_it_to_load():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, check=True
    )
    assert done.stdout.strip() == b"False"
