"""The sentiment paper's figures 4 and 6, with its means marked beside ours."""

from pathlib import Path

from matplotlib.figure import Figure

from marketmood.core.archive import read_member
from marketmood.papers import sentiment_numbers as paper
from marketmood.regimes.figures.accuracy import Histogram, histogram_figure


def viterbi_scores(summary: Path, states: int) -> Figure:
    scores = paper.viterbi_scores(read_member(summary, "scores.parquet"))
    columns = {"Labels as fitted": "accuracy_as_fitted", "States ordered by price": "accuracy"}
    panels = [
        Histogram(title, scores[c], scores[c].mean(), paper.VITERBI_MEAN) for title, c in columns.items()
    ]
    return _histograms(panels, states)


def rnn_scores(summary: Path, states: int) -> Figure:
    scores = read_member(summary, "scores.parquet")
    parts = {split: paper.rnn_scores(scores, split) for split in paper.RNN_MEANS}
    panels = [Histogram(f"{s.title()} part", own, own.mean(), paper.RNN_MEANS[s]) for s, own in parts.items()]
    return _histograms(panels, states)


def _histograms(panels: list[Histogram], states: int) -> Figure:
    if states != paper.STATES:
        panels = [panel._replace(papers_mean=None) for panel in panels]
    return histogram_figure(panels, 1 / states)
