"""The `figures:` section of a config."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from marketmood.core.paths import UsersFile
from marketmood.core.settings import Settings

Format = Literal["pdf", "png", "svg", "eps"]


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
