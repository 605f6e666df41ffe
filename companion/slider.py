"""A figure with a slider that needs no server: every frame is drawn beforehand."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from io import BytesIO

import matplotlib.pyplot as plt
from IPython.display import HTML
from jinja2 import Template
from matplotlib.figure import Figure

# Without `data-lm-suppress-shortcuts`, JupyterLab takes the arrow keys for itself.
# Without `autocomplete="off"`, Back restores the thumb but not its frame.
PAGE = Template(
    """<div class="slider">
<label style="display: flex; gap: 0.75em; align-items: center; flex-wrap: wrap">
{{ label }}
<input type="range" min="0" max="{{ frames | length - 1 }}" value="{{ start }}"
  autocomplete="off" aria-valuetext="{{ frames[start].value }}"
  data-lm-suppress-shortcuts="true" style="flex: 1; max-width: 20em"
  oninput="const frames = this.closest('.slider').querySelectorAll('img');
    frames.forEach((frame, i) => frame.style.display = i == this.value ? '' : 'none');
    this.nextElementSibling.textContent = frames[this.value].dataset.value;
    this.setAttribute('aria-valuetext', frames[this.value].dataset.value)">
<b aria-hidden="true" style="min-width: 3em">{{ frames[start].value }}</b></label>
{% for frame in frames %}<img alt="{{ frame.alt }}" data-value="{{ frame.value }}"
  {% if loop.index0 != start %}style="display: none"{% endif %}
  src="data:image/svg+xml;base64,{{ frame.svg }}">{% endfor %}
</div>""",
    autoescape=True,
)


class Slider(HTML):
    """A slider's HTML. It keeps its figures, which the book redraws for a phone."""

    figures: list[Figure]


def slider(
    draw: Callable[[float], str], values: Sequence[float], *, label: str, start: int = 0
) -> Slider:
    """One frame for each value, showing `values[start]` first.

    `draw(value)` makes a Matplotlib figure and returns a sentence that describes it,
    for readers who cannot see it. `label` names the quantity, beside the slider.
    """
    frames, figures = [], []
    for value in values:
        alt, image = draw(value), BytesIO()
        plt.savefig(image, format="svg")
        figures.append(plt.gcf())
        plt.close()
        if not isinstance(alt, str) or not alt:
            raise ValueError("draw must return a sentence that describes its figure")
        svg = b64encode(image.getvalue()).decode()
        frames.append({"value": f"{value:g}", "alt": alt, "svg": svg})
    shown = Slider(PAGE.render(frames=frames, label=label, start=start))
    shown.figures = figures
    return shown
