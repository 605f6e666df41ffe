"""Keep what a notebook's cells show, as Jupyter would save it."""

import base64
import io
import logging
import sys
from typing import Any

import numpy as np

MAX_OUTPUTS = 100  # of one cell. Its reader sets tighter limits, and says so
MAX_TEXT = 200_000  # characters of one cell, so that a reply is never too large
MAX_FIGURE_BYTES = 24 * 2**20
FORMS = ["text/plain", "text/html", "text/markdown", "image/png", "image/jpeg"]


class Screen:
    """Making one sends here all that is printed, logged, displayed or drawn."""

    def __init__(self, ipython: Any) -> None:
        import matplotlib.pyplot as plt
        from IPython.core.pylabtools import select_figure_formats
        from matplotlib.figure import Figure

        self.ipython = ipython
        self._clear()
        printed = _Printed(self)
        for name in ["", *logging.root.manager.loggerDict]:
            for handler in logging.getLogger(name).handlers:
                if vars(handler).get("stream") in (sys.stdout, sys.stderr):
                    handler.setStream(printed)  # type: ignore[attr-defined]
        sys.stdout = sys.stderr = printed

        del ipython.display_formatter.format  # the shell's, which shows nothing
        ipython.display_formatter.active_types = FORMS
        select_figure_formats(ipython, {"png"})
        ipython.display_pub.publish = lambda data, *args, **kwargs: self._add(data)
        ipython.display_pub.clear_output = lambda wait=False: self._clear()
        plt.show = lambda *args, **kwargs: self._close_figures(draw=True)
        Figure.show = lambda *args, **kwargs: None  # type: ignore[method-assign]

    def display(self, value: Any) -> None:
        """Show the value that a cell ends with."""
        if value is not None:
            self._add(self.ipython.display_formatter.format(value)[0])

    def take(self, draw: bool) -> list[dict[str, Any]]:
        """End a cell. Gives its outputs, each figure as an array of its base64."""
        self._close_figures(draw)
        outputs = self.outputs
        self._clear()
        return outputs

    def write(self, text: str) -> None:
        if text := self._within_room(text):
            if self.outputs and "text" in self.outputs[-1]:
                self.outputs[-1]["text"] += text
            elif len(self.outputs) < MAX_OUTPUTS:
                self.outputs.append({"text": text})

    def _clear(self) -> None:
        self.outputs: list[dict[str, Any]] = []
        self.characters, self.bytes = MAX_TEXT, MAX_FIGURE_BYTES

    def _close_figures(self, draw: bool) -> None:
        import matplotlib.pyplot as plt

        for number in plt.get_fignums() if draw else ():
            self.display(plt.figure(number))
        plt.close("all")

    def _add(self, data: dict[str, Any]) -> None:
        forms: dict[str, Any] = {}
        for form in filter(data.__contains__, FORMS):
            value = data[form]
            if not form.startswith("image/"):
                if form == "text/plain" or len(str(value)) < self.characters / 2:
                    forms[form] = self._within_room(str(value))
            elif len(value) <= self.bytes:
                self.bytes -= len(value)
                forms[form] = np.frombuffer(_as_base64(value), np.uint8)
        if forms and len(self.outputs) < MAX_OUTPUTS:
            self.outputs.append({"data": forms})

    def _within_room(self, text: str) -> str:
        text = text[: self.characters]
        self.characters -= len(text)
        return text


class _Printed(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, screen: Screen) -> None:
        self.screen = screen

    def write(self, text: str) -> int:
        self.screen.write(text)
        return len(text)


def _as_base64(picture: str | bytes) -> bytes:
    """IPython gives a picture in either way."""
    return picture.encode() if isinstance(picture, str) else base64.b64encode(picture)
