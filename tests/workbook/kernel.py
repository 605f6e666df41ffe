"""A real kernel, driven a cell at a time as a notebook's page drives it."""

import os
from contextlib import contextmanager
from dataclasses import dataclass, field

from jupyter_client.manager import start_new_kernel

PATIENCE = 300  # seconds for one cell


@dataclass
class Ran:
    """What a cell showed. Run All stops at a cell that has an `error`."""

    text: str = ""
    html: str = ""
    figures: int = 0
    error: list[str] = field(default_factory=list)


class Kernel:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, source):
        return self.finish(self.client.execute(source))

    def finish(self, request, patience=PATIENCE):
        ran = Ran()
        while True:
            message = self.client.get_iopub_msg(timeout=patience)
            if message["parent_header"].get("msg_id") != request:
                continue
            content = message["content"]
            if content.get("execution_state") == "idle":
                return ran
            data = content.get("data", {})
            ran.text += content.get("text", "") + data.get("text/plain", "")
            ran.html += data.get("text/html", "")
            ran.figures += "image/png" in data
            ran.error += content.get("traceback", [])


@contextmanager
def kernel_of(notebook):
    """The kernel that Jupyter's server would start for this notebook."""
    env = {k: v for k, v in os.environ.items() if k != "MPLBACKEND"}
    env["JPY_SESSION_NAME"] = str(notebook)
    manager, client = start_new_kernel(PATIENCE, cwd=notebook.parent, env=env)
    try:
        yield Kernel(manager, client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
