"""Page blocks in an archive, so that report.html shows a series' page without drawing it again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.report.page import Block, Heading, Picture, Table, Text


def store_blocks(blocks: Sequence[Block]) -> Contents:
    contents: Contents = {}
    entries: list[dict[str, Any]] = []
    for number, block in enumerate(blocks):
        if isinstance(block, Picture):
            contents[f"{number}.png"] = block.png
            entries.append({"picture": f"{number}.png", "caption": block.caption})
        elif isinstance(block, Table):
            entries.append(
                {"columns": list(map(str, block.rows)), "cells": block.cells(), "caption": block.caption}
            )
        else:
            entries.append({"heading": block.text} if isinstance(block, Heading) else vars(block))
    return contents | {"blocks.json": entries}


def load_blocks(path: Path, prefix: str = "") -> list[Block]:
    """`prefix` starts each heading."""

    def block(entry: dict[str, Any]) -> Block:
        if "picture" in entry:
            return Picture(archive[entry["picture"]], entry["caption"])
        if "cells" in entry:
            return Table(pd.DataFrame(entry["cells"], columns=entry["columns"]), entry["caption"])
        return Heading(prefix + entry["heading"]) if "heading" in entry else Text(**entry)

    with Archive(path) as archive:
        return list(map(block, archive["blocks.json"]))
