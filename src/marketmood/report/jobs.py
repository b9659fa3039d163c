"""Drawing one figure in every format that the config asks for."""

from collections.abc import Callable
from typing import Any

from marketmood.core.archive import Contents
from marketmood.core.targets import call_typed
from marketmood.report.blocks import store_blocks
from marketmood.report.options import FigureOptions
from marketmood.report.page import Picture
from marketmood.report.style import figure_files


def figure(
    draw: Callable[..., Any],
    name: str,
    caption: str,
    settings: dict[str, Any],
    style: FigureOptions,
    **inputs: Any,
) -> Contents:
    files = figure_files(lambda: call_typed(draw, inputs | settings), style)
    return {f"{name}.{kind}": files[kind] for kind in style.formats} | store_blocks(
        [Picture(files["png"], caption)]
    )
