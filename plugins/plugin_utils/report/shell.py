"""What every HTML page shares: its frame, style and escaping. A page is one file, and needs no network."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

# A page without plots need not wait for matplotlib.
if TYPE_CHECKING:
    from .plots.canvas import Plot

TEMPLATES = Path(__file__).with_name("templates")


def render_page(name: str, **values: object) -> str:
    """Render NAME.html.j2, which extends shell.html.j2. It gets NAME.css and NAME.js too, if they exist."""
    style, script = (_read_asset(f"{name}.{kind}") for kind in ("css", "js"))
    template = _load_templates().get_template(f"{name}.html.j2")
    return template.render(
        style=_read_asset("shell.css") + style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )


@cache
def _load_templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(image=_encode_data_url)
    return environment


def _read_asset(name: str) -> str:
    path = TEMPLATES / name
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _encode_data_url(plot: "Plot") -> str:
    kind, data = ("png", plot.png) if plot.dense else ("svg+xml", plot.svg)
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
