"""From the archives of an experiment on simulated markets to its figures."""

from pathlib import Path

from matplotlib.figure import Figure

from marketmood.core.archive import Archive, read_member
from marketmood.core.arrays import Ints
from marketmood.market.figures import run_figure
from marketmood.market.shards import Shard
from marketmood.regimes.figures.accuracy import comparison_figure
from marketmood.regimes.figures.confidence import markets_figure, reliability_figure
from marketmood.regimes.figures.grids import heatmap_figure, line_figure
from marketmood.regimes.figures.matrices import matrix_figure
from marketmood.regimes.scoring.estimates import stored_paths
from marketmood.regimes.scoring.summaries import joined_leaderboard
from marketmood.report.layout import notice_figure


def first_run(
    runs: Path,
    estimates: dict[str, Path] | None = None,
    equilibrium: bool = False,
    test_from: int | None = None,
    quantity: str = "sentiment",
) -> Figure:
    paths: dict[str, Ints] = {}
    for method, shard in (estimates or {}).items():
        with Archive(shard) as archive:
            paths |= {f"{method} ({mode})": path for mode, path in [*stored_paths(archive, 0).items()][-1:]}
    with Archive(runs) as archive:
        if failure := (stored := Shard(archive)).failures.get(0):
            return notice_figure(f"The first run failed: {failure}")
        run, balance = stored.run(0), stored.first_equilibrium if equilibrium else None
    return run_figure(run.prices, run.states, run.levels, balance, test_from, paths, quantity)


def matrix(summary: Path, method: str, quantity: str) -> Figure:
    entries = read_member(summary, "transitions.parquet")
    return matrix_figure(entries[entries["method"] == method], method, quantity)


def comparison(summary: Path, states: int) -> Figure:
    scores, board = (read_member(summary, f"{name}.parquet") for name in ("scores", "leaderboard"))
    return comparison_figure(scores, board, 1 / states)


def reliability(summary: Path) -> Figure:
    return reliability_figure(read_member(summary, "reliability.parquet"))


def grid(summary: Path, keys: list[str], chance: float | None) -> Figure:
    board = read_member(summary, "leaderboard.parquet")
    return line_figure(board, keys[0], chance) if len(keys) == 1 else heatmap_figure(board, keys)


def markets(summaries: dict[str, Path]) -> Figure:
    return markets_figure(joined_leaderboard(summaries))
