"""Draw the figures of experiments on simulated markets."""

from marketmood.core.archive import Archive, Contents
from marketmood.market.figures import run_figure
from marketmood.papers import sentiment_numbers as paper
from marketmood.regimes.figures.accuracy import Histogram, comparison_figure, histogram_figure
from marketmood.regimes.figures.grids import heatmap_figure, line_figure
from marketmood.regimes.figures.matrices import matrix_figure
from marketmood.stages.job import Job
from marketmood.stages.pictures import pictures


def prices(job: Job) -> Contents:
    paths = {}
    for method, (shard,) in job.inputs_under("paths").items():
        with Archive(shard) as decoded:
            if "first_path.npy" in decoded:
                paths[f"{method} ({decoded['first_mode.json']})"] = decoded["first_path.npy"]
    with Archive(job.inputs["runs"][0]) as runs:
        equilibrium = runs["first_equilibrium.npy"] if job.settings["equilibrium"] else None
        run = runs["prices.npy"][0], runs["states.npy"][0], runs["levels.npy"]
    return pictures(run_figure(*run, equilibrium, job.settings["test_from"], paths), job)


def matrix(job: Job) -> Contents:
    entries, method = job.read("summary", "transitions.parquet"), job.settings["method"]
    return pictures(matrix_figure(entries[entries["method"] == method], method), job)


def viterbi_scores(job: Job) -> Contents:
    scores = paper.viterbi_scores(job.read("summary", "scores.parquet"))
    columns = {"Labels as fitted": "accuracy_as_fitted", "States ordered by price": "accuracy"}
    panels = [
        Histogram(title, scores[c], scores[c].mean(), paper.VITERBI_MEAN) for title, c in columns.items()
    ]
    return _histograms(panels, job)


def rnn_scores(job: Job) -> Contents:
    scores = job.read("summary", "scores.parquet")
    parts = {split: paper.rnn_scores(scores, split) for split in paper.RNN_MEANS}
    panels = [Histogram(f"{s.title()} part", own, own.mean(), paper.RNN_MEANS[s]) for s, own in parts.items()]
    return _histograms(panels, job)


def _histograms(panels: list[Histogram], job: Job) -> Contents:
    if (states := job.settings["states"]) != paper.STATES:
        panels = [panel._replace(papers_mean=None) for panel in panels]
    return pictures(histogram_figure(panels, 1 / states), job)


def comparison(job: Job) -> Contents:
    scores, board = (job.read("summary", f"{name}.parquet") for name in ("scores", "leaderboard"))
    return pictures(comparison_figure(scores, board, 1 / job.settings["states"]), job)


def grid(job: Job) -> Contents:
    board, keys = job.read("summary", "leaderboard.parquet"), job.settings["axes"]
    return pictures(
        line_figure(board, keys[0], job.settings["chance"])
        if len(keys) == 1
        else heatmap_figure(board, keys),
        job,
    )
