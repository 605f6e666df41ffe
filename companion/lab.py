"""Run JupyterLab with this Python, whatever others the user has."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path


def environment(config: Path | None = None) -> dict[str, str]:
    """Put this Python's kernel and commands, and the settings in `config`, first."""
    env = dict(os.environ)
    for name, first in [
        ("JUPYTER_PATH", Path(sys.prefix, "share", "jupyter")),
        ("JUPYTER_CONFIG_PATH", config),
        ("PATH", sysconfig.get_path("scripts")),
    ]:
        if first:
            env[name] = os.pathsep.join(filter(None, [str(first), env.get(name)]))
    return env


def serve(folder: Path, options: list[str], config: Path | None = None) -> None:
    """Serve `folder` until the user shuts JupyterLab down."""
    command = [sys.executable, "-P", "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=folder, env=environment(config)) as lab:
        try:
            lab.wait()
        except KeyboardInterrupt:
            lab.terminate()
            lab.wait()
            raise
    if lab.returncode:
        raise ValueError("JupyterLab stopped with an error. Its message is above.")
