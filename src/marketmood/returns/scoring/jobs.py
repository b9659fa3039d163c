"""The workflow's job that scores all models' forecasts of one series."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from marketmood.core.archive import Archive, Contents
from marketmood.returns.outcome import Outcome
from marketmood.returns.scoring.comparison import compare_models


def score(
    forecasts: dict[str, Path | list[Path]],
    models: dict[str, dict[str, Any]],
    compare: list[str],
    wanted: int,
) -> Contents:
    """`wanted` is the number of seeds of each particle filter."""
    outcomes = {model: _outcomes(paths, wanted) for model, paths in forecasts.items()}
    comparison = compare_models(outcomes, models, compare)
    failures = [
        {
            "name": model,
            "fits": len(own),
            "failed": int((own["status"] == "failed").sum()),
            "why": own["problem"].max(),
        }
        for model, own in comparison.seeds.groupby("model")
    ]
    return comparison.contents() | {"failures.json": failures}


def _outcomes(paths: Path | list[Path], wanted: int) -> Iterator[Outcome]:
    replicate = 0
    for path in paths if isinstance(paths, list) else [paths]:
        with Archive(path) as shard:
            while replicate < wanted and f"{replicate}/outcome.json" in shard:
                yield Outcome.from_contents(shard, f"{replicate}/")
                replicate += 1
