"""The function in a notebook's install cell: see `hosted`.

It is copied there as text, and runs before this package exists. So it stands alone, and
keeps to syntax that an old Python can read.
"""


def install_companion(package: str, libraries: str) -> None:
    """Does nothing where the companion is installed, or while it is being marked."""
    import os
    import subprocess
    import sys
    from importlib.util import find_spec
    from pathlib import Path

    is_here = getattr(find_spec("companion"), "origin", None)  # a mere folder has none
    if is_here or "NBGRADER_EXECUTION" in os.environ:
        return

    class Stop(Exception):
        """Stops Run All. Jupyter shows its words, with no traceback."""

        def _render_traceback_(self) -> list:
            return str(self).splitlines()

    def run(*words: str) -> None:
        done = subprocess.run([sys.executable, "-m", *words], capture_output=True)
        if done.returncode:
            why = done.stderr.decode(errors="replace")[-2000:]
            raise Stop(
                f"{why}\nThe install failed. Mend that, and run this cell again."
            )

    if sys.version_info < (3, 12):  # noqa: UP036
        raise Stop(f"This is Python {sys.version.split()[0]}. Choose 3.12 or later.")
    if package.endswith(".whl") and not Path(package).is_file():
        raise Stop(
            f"Upload {package}, which came with this notebook, to {Path.cwd()}.\n"
            "Keep its name as it is. Then run this cell again."
        )
    print("Installing the companion. This takes a few minutes.", flush=True)
    if not find_spec("pip"):
        run("ensurepip")
    run("pip", "install", *libraries.split())
    run("pip", "install", "--no-deps", package)  # last, as it shows that all is done

    # The kernel may have imported older libraries, which only a new one can replace.
    sys.modules["IPython"].get_ipython().kernel.do_shutdown(restart=True)
    raise Stop(
        "Installed. The kernel now restarts, and may say that it died or crashed.\n"
        "That is expected. Wait a moment, then run the notebook again from the top."
    )
