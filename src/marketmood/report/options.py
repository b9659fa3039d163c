"""The `figures:` section of a config, and what a figure is to the workflow."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, field_validator

from marketmood.core.paths import UsersFile
from marketmood.core.settings import Settings

Format = Literal["pdf", "png", "svg", "eps"]


class Drawing(NamedTuple):
    """A figure of the workflow, described without importing the code that draws it."""

    draw: str  # `module:function`, which is given the inputs that it `uses` and the `settings`
    caption: str
    uses: Collection[str]  # inputs of the rule `figure`
    settings: Mapping[str, Any] = {}


class FigureOptions(Settings):
    """`width` and `font` win over the style file, which wins over the project's own look."""

    width: Annotated[float, Field(ge=3, le=20, strict=True)] | None = None  # inches
    font: Annotated[str, Field(min_length=1)] | None = None
    formats: tuple[Format, ...] = ("pdf", "png")
    style: UsersFile | None = None

    @field_validator("formats", mode="before")
    @classmethod
    def _distinct_formats(cls, given: Any) -> Any:
        names = [given] if isinstance(given, str) else given
        if not isinstance(names, list | tuple) or not names:
            raise ValueError("should list at least one of pdf, png, svg and eps")
        return sorted({str(name).lower().removeprefix(".") for name in names})
