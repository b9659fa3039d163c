"""A page as a list of blocks. All text is escaped, and pictures are embedded."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from jinja2 import Environment, StrictUndefined

TEMPLATE = Path(__file__).with_name("page.html")
MOST_OPEN_ROWS = 12  # a longer table is folded away until the reader opens it


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    notice: bool = False  # set apart, for what the reader must not miss


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame  # shown without its index; floats get three decimals, so format others first
    caption: str = ""

    def cells(self) -> list[list[str]]:
        return [[_cell(value) for value in row] for row in self.rows.itertuples(index=False)]


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str

    def encoded(self) -> str:
        return b64encode(self.png).decode()


Block = Heading | Text | Table | Picture


def render_page(title: str, blocks: Sequence[Block], opening: Sequence[Block] = ()) -> str:
    """`opening` comes before the list of sections."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = environment.from_string(TEMPLATE.read_text(encoding="utf-8"))
    return template.render(
        title=title, opening=_with_kinds(opening), blocks=_with_kinds(blocks), most_open_rows=MOST_OPEN_ROWS
    )


def _with_kinds(blocks: Sequence[Block]) -> list[tuple[str, Block]]:
    return [(type(block).__name__, block) for block in blocks]


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)
