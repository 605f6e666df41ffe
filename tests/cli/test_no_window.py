import os
import subprocess
import sys


def test_fit_never_starts_the_desktops_backend(tmp_path):
    (tmp_path / "desktop.py").write_text("raise SystemExit('A window.')", "utf-8")
    (tmp_path / "matplotlibrc").write_text("backend: module://desktop", "utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "companion", "fit", "growth", "--out", "out"],
        cwd=tmp_path,
        env={name: v for name, v in os.environ.items() if name != "MPLBACKEND"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert [*tmp_path.glob("out/*.png")]
