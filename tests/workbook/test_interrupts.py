"""One press of Interrupt stops a check in a real kernel, which is then as it was."""

import time

import pytest

from tests.workbook.kernel import PATIENCE, kernel_of

SETUP = """
import gc, pathlib, sys, time, weakref
import jax, jax.numpy as jnp, numpy as np
from jax import lax
from companion import check, check_example
from companion.grading.evaluator import loops

def ready():
    pathlib.Path("ready").touch()

def slow_once(*_):
    if not pathlib.Path("ready").exists():
        ready()
        time.sleep(1000)

class Finalised:
    __del__ = slow_once

def stretch(*arguments, usual=loops._stretch):  # so that the press finds XLA running
    result = usual(*arguments)
    ready()
    return result

loops._stretch = stretch
state = lambda: (sys.stdout, sys.stderr.write, [*map(sys.monitoring.get_tool, range(6))])
"""
ENDLESS = "lax.while_loop(lambda x: x == x, lambda x: jnp.sin(x), {})"

# An exercise, the body of an answer to it, and the line that the message must show.
HANGS = {
    "Python's loop": ("encode_taxa", "while True: ready()", "while True"),
    "the collector's callback": (
        "encode_taxa",
        "gc.callbacks.append(slow_once); gc.collect(); gc.callbacks.pop()\n"
        "sum(1 for _ in iter(int, 1))",
        "time.sleep(1000)",
    ),
    "a finaliser": ("encode_taxa", "Finalised()\nwhile True: pass", "time.sleep(1000)"),
    "a bare except": (
        "encode_taxa",
        "while True:\n    try: ready(); time.sleep(1000)\n    except: pass",
        "time.sleep(1000)",
    ),
    "caught, and then right": (
        "encode_taxa",
        "try: slow_once()\nexcept BaseException: pass\n"
        "return np.unique(args[0], return_inverse=True)[::-1]",
        "time.sleep(1000)",
    ),
    "while_loop": (
        "positive",
        f"return {ENDLESS.format('args[0].sum()')} + args[0], args[0]",
        "lax.while_loop",
    ),
    "while_loop, not traced": ("encode_taxa", ENDLESS.format(1.0), "lax.while_loop"),
    "while_loop in a sampler's scan": (
        "sample_nuts",
        f"forever = jax.vmap(lambda u: {ENDLESS.format('u')})\n"
        "_, u = lax.scan(lambda u, _: (forever(u), u), args[2]['u'], length=9)\n"
        "return {'u': u.T, 'v': jnp.zeros((3, 9, 2))}",
        "lax.while_loop",
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("interrupted")


@pytest.fixture(scope="module")
def kernel(folder):
    with kernel_of(folder / "work.ipynb") as kernel:
        assert not kernel.run(SETUP).error
        # The harness's own two functions are not the student's code.
        code = "f.__code__ = f.__code__.replace(co_filename=loops.__file__)"
        assert not kernel.run(f"for f in (ready, stretch): {code}").error
        yield kernel


def interrupted(kernel, folder, source):
    (ready := folder / "ready").unlink(missing_ok=True)
    request, end = kernel.client.execute(source), time.monotonic() + PATIENCE
    while not ready.exists():
        assert time.monotonic() < end, kernel.finish(request)
        time.sleep(0.02)
    time.sleep(0.3)
    kernel.manager.interrupt_kernel()
    return kernel.finish(request, patience=60)


@pytest.mark.slow
@pytest.mark.parametrize("hang", HANGS)
def test_one_press_stops_a_check_and_shows_the_line(kernel, folder, hang):
    name, body, line = HANGS[hang]
    kernel.run("def answer(*args):\n    " + body.replace("\n", "\n    "))
    cell = f"before = state()\ntry: check({name!r}, answer)\nfinally: after = state()"
    shown = interrupted(kernel, folder, cell)
    assert shown.text == ""
    assert len(shown.error) == 4
    assert shown.error[0] == "Interrupted."
    assert line in shown.error[2]

    after = kernel.run(
        "time.sleep(0.2); assert after == before\n"
        "check('positive', lambda z: (jnp.exp(z), z))"
    )
    assert (after.error, "1 of 1 point" in after.text) == ([], True)


def test_so_too_on_a_worked_input(kernel, folder):
    source = "check_example(lambda: Finalised() and 1, inputs=[], expected=1)"
    assert "time.sleep(1000)" in interrupted(kernel, folder, source).error[2]


def test_an_import_is_finished_first(kernel, folder):
    """Or the library would be broken until the kernel is restarted."""
    source = "import __main__, time\n__main__.ready()\ntime.sleep(2)\nwhole = True"
    (folder / "library.py").write_text(source, encoding="utf-8")
    kernel.run(
        "from companion.grading.feedback import errors\n"
        f"errors.LIBRARIES += ({str(folder)!r},)\n"
        "def answer(names):\n    import library\n    while True: pass"
    )
    shown = interrupted(kernel, folder, "check('encode_taxa', answer)")
    assert "import library" in shown.error[2]
    assert kernel.run("sys.modules['library'].whole").text == "True"


def test_compiled_work_is_not_waited_for(kernel, folder):
    kernel.run(
        "from companion.grading.judging.interrupts import in_background\n"
        "def answer(names):\n    in_background(slow_once)"
    )
    shown = interrupted(kernel, folder, "check('encode_taxa', answer)")
    assert "in_background(slow_once)" in shown.error[2]
