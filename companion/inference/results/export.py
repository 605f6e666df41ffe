"""Save a fit to a folder, all of it or none and over nothing unasked, and load it."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWS, SUMMARY, DIAGNOSTICS = "draws.nc", "summary.csv", "diagnostics.txt"
MAX_PRINTED = 30
DPI = 150


def require_folder(
    folder: Path, overwrite: bool, names: Iterable[str] = (DRAWS, SUMMARY, DIAGNOSTICS)
) -> None:
    """Refuse a folder that cannot take the results. Call it before a long fit, too."""
    nearest = next(
        path for path in (folder, *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"{nearest} is not a folder that can be written to.")
    taken = [name for name in names if (folder / name).exists()]
    if any((folder / name).is_dir() for name in taken):
        raise ValueError(f"{folder} has a folder where one of {taken} would go.")
    if taken and not overwrite:
        raise ValueError(
            f"{folder} already holds {', '.join(taken)}. Choose another folder, or "
            "add --overwrite."
        )


def save(
    folder: Path,
    fit: xr.DataTree,
    summary: pd.DataFrame,
    figures: Mapping[str, "Figure"],
    overwrite: bool = False,
) -> str:
    """Write the draws, summary, diagnostics and figures; return what to tell the user.

    The files take their names only once every one of them is complete.
    """
    names = [SUMMARY, DIAGNOSTICS, *(f"{stem}.png" for stem in figures), DRAWS]
    require_folder(folder, overwrite, names)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
        draft = Path(scratch)
        # In memory first: on a full disk, HDF5 gives a page of its own internals.
        (draft / DRAWS).write_bytes(fit.to_netcdf(engine="h5netcdf"))
        # Rows are named like theta[...], so no name from the table can start a formula.
        summary.to_csv(draft / SUMMARY, float_format="%.6g", encoding="utf-8-sig")
        (draft / DIAGNOSTICS).write_text(
            fit.attrs["diagnostics"] + "\n", encoding="utf-8"
        )
        _save_figures(draft, figures)
        for done, name in enumerate(names):
            try:
                (draft / name).replace(folder / name)
            except OSError as error:  # on Windows, a file that is open elsewhere
                raise OSError(
                    f"Cannot replace {folder / name} ({error.strerror}). Only these "
                    f"files are from the new fit: {names[:done]}."
                ) from None

    account = f"Wrote to {folder}: {', '.join(sorted(names))}."
    if stale := sorted(p.name for p in folder.glob("*.png") if p.name not in names):
        account += f" Also there, but not from this fit: {', '.join(stale)}."
    return f"{_describe(fit, summary)}\n{account}"


def load(path: Path) -> xr.DataTree:
    """The fit in a folder that `save` wrote, or in any NetCDF file of draws."""
    file = path / DRAWS if path.is_dir() else path
    if not file.is_file():
        raise ValueError(f"There is no fit at {file}. `companion fit` saves one.")
    try:
        return xr.load_datatree(file, engine="h5netcdf")
    except (PermissionError, MemoryError):
        raise
    except Exception:  # damage can surface as an error of any kind
        raise ValueError(
            f"{file} is not a saved fit, or is damaged. Give the folder that "
            "`companion fit` wrote, or a file from a fit's `to_netcdf`."
        ) from None


def printable(name: object) -> str:
    """A name from a user's table, without the characters that steer a terminal."""
    return "".join(c if c.isprintable() else " " for c in str(name))


def _save_figures(folder: Path, figures: Mapping[str, "Figure"]) -> None:
    """Draw each figure once, where `savefig` draws twice, while the last is compressed."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.image import imsave

    quickly, saving = {"compress_level": 1}, []
    with ThreadPoolExecutor(1) as thread:
        for stem, figure in figures.items():
            figure.set_dpi(DPI)
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
            pixels, path = np.asarray(canvas.buffer_rgba()), folder / f"{stem}.png"
            saving.append(
                thread.submit(imsave, path, pixels, dpi=DPI, pil_kwargs=quickly)
            )
    for saved in saving:
        saved.result()


def _describe(fit: xr.DataTree, summary: pd.DataFrame) -> str:
    """The top of the summary and the diagnostics' verdict, for a terminal."""
    top = summary.head(MAX_PRINTED).rename_axis(None)
    top.index = [printable(name) for name in top.index]
    lines = [top.to_string(float_format="{:.4g}".format, na_rep="-", col_space=9)]
    if len(summary) > len(top):
        lines.append(f"... and {len(summary) - len(top):,} more rows in {SUMMARY}")
    if top.isna().any(axis=None):
        lines.append("A dash marks a mean or sd that is infinite: use the median.")
    return "\n".join([*lines, "", fit.attrs["diagnostics"]])
