"""A student's first minutes: `companion start`, then JupyterLab in a real browser."""

import os
import re
import signal
import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

WRONG = """def unit_interval(z):
    theta = jax.nn.sigmoid(z)
    return theta, jnp.log(theta * (1 - theta))"""
RIGHT = """def unit_interval(z):
    return jax.nn.sigmoid(z), z - 2 * jax.nn.softplus(z)"""
PATIENCE = 120_000  # milliseconds


@pytest.fixture
def lab(browser, tmp_path):
    """A page that shows problem set 5 in the JupyterLab that `start` opens."""
    if sys.platform == "win32":
        pytest.skip("The test stops JupyterLab with a POSIX signal.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {
        "BROWSER": "true",  # a program that opens nothing
        "JUPYTER_PORT": str(port),
        "JUPYTER_TOKEN": "test",
        "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
    }
    command = ["companion", "start", "--solutions", tmp_path / "my workbook"]
    with subprocess.Popen(command, env=env, start_new_session=True) as start:
        try:
            wait_for(port)
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.set_default_timeout(PATIENCE)
            page.goto(
                f"http://127.0.0.1:{port}/lab/tree/ps5_jacobians.ipynb?token=test"
            )
            page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
            yield page
            page.close()
        finally:
            os.killpg(start.pid, signal.SIGTERM)


def wait_for(port):
    for _ in range(PATIENCE // 200):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    pytest.fail("JupyterLab did not start.")


def cell(page, text):
    """The code cell that holds this text. JupyterLab draws only those near the view."""
    found = page.locator(".jp-CodeCell").filter(has_text=text).first
    page.mouse.move(800, 500)
    for _ in range(100):
        if found.is_visible():
            break
        page.mouse.wheel(0, 200)
        page.wait_for_timeout(100)
    return found


def run(page, text, source=None):
    found = cell(page, text)
    found.locator(".cm-content").click()
    if source:
        page.keyboard.press("ControlOrMeta+A")
        page.keyboard.insert_text(source)
    page.keyboard.press("Control+Enter")
    return found


def test_a_wrong_answer_is_named_and_a_right_one_passes(lab):
    run(lab, "import jax.numpy")
    run(lab, "def unit_interval", WRONG)
    check = run(lab, 'check("unit_interval"')
    expect(check).to_contain_text("The log of a rounded sigmoid", timeout=PATIENCE)
    expect(check.get_by_role("img", name="log_det against z")).to_be_visible()

    check.get_by_role("link", name=re.compile("chapter 9")).click()
    heading = lab.get_by_role("heading", name=re.compile("^Probabilities"))
    expect(heading).to_be_in_viewport(timeout=PATIENCE)
    lab.get_by_role("tab", name="ps5_jacobians.ipynb").click()

    run(lab, "def unit_interval", RIGHT)
    check = run(lab, 'check("unit_interval"')
    expect(check).to_contain_text("unit_interval: 1 of 1 point", timeout=PATIENCE)


ONE_STEP = """from companion import check
check("run_chain", lambda key, step, state, num_draws: step(key, state))"""


def test_a_link_from_the_solutions_finds_a_heading_with_a_comma(lab):
    lab.goto(lab.url.split("/lab")[0] + "/lab/tree/solutions/ps6_blackjax.ipynb?reset")
    lab.get_by_role("heading", name=re.compile("^Problem set 6")).wait_for()
    lab.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    run(lab, "import blackjax", ONE_STEP)
    lab.get_by_role("link", name=re.compile("Keys, states and chains")).click()
    heading = lab.get_by_role("heading", name=re.compile("^Keys, states and chains"))
    expect(heading).to_be_in_viewport(timeout=PATIENCE)


SLIDER_AND_BAR = """import matplotlib.pyplot as plt
from rich.progress import track  # as PyMC draws its bars, in a widget
from companion.slider import slider
for step in track(range(2), "Sampling"): pass
slider(lambda x: str(plt.figure(figsize=(1, 1))), [1, 2, 3], label="Slope")"""


def test_a_slider_takes_the_arrow_keys_and_outputs_outlive_their_kernel(lab):
    def press(key, value):
        lab.locator(".slider").get_by_role("slider").press(key)
        expect(lab.locator(".slider img:visible")).to_have_attribute(
            "data-value", value
        )

    run(lab, "def positive", SLIDER_AND_BAR)
    press("ArrowRight", "2")
    press("ArrowUp", "3")
    press("ArrowLeft", "2")

    lab.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    with lab.expect_response(
        lambda response: (
            response.request.method == "PUT" and "ps5_jacobians.ipynb" in response.url
        )
    ):
        lab.get_by_title("Save and create checkpoint").click()
    lab.get_by_role("menuitem", name="Kernel").click()
    lab.get_by_text("Shut Down Kernel", exact=True).click()
    lab.get_by_text("No Kernel").first.wait_for()
    lab.reload()
    lab.get_by_text("Python 3 (ipykernel) | Idle").wait_for()

    reopened = cell(lab, "from rich.progress")
    expect(reopened.locator(".jupyter-widgets, .widget-output").first).to_be_attached(
        timeout=PATIENCE
    )
    expect(reopened).not_to_contain_text("Error displaying widget")
    press("ArrowRight", "2")
