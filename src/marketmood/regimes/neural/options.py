"""Options of the neural networks."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from marketmood.core.paths import users_path
from marketmood.core.registry import Choice
from marketmood.core.settings import Settings

Accelerator = Literal["cpu", "gpu", "cuda", "mps", "auto"]


class NetworkOptions(Settings):
    accelerator: Accelerator = Field(
        "cpu", description="Where Lightning trains. Results are repeatable bit for bit on the CPU only."
    )
    tolerance: float = Field(
        0.02, gt=0, description="Report convergence once the loss per step drifts by less than this."
    )


class PaperRnnOptions(NetworkOptions):
    hidden: int = Field(200, ge=1, le=2_000, description="Units in the memory layer.")
    unroll: int = Field(50, ge=1, le=10_000, description="Steps that each update looks back through.")
    learning_rate: float = Field(0.1, gt=0, le=100, description="Adagrad's rate, r in equation (42).")
    bins: int = Field(20, ge=2, le=1_000, description="Price bins of the one-hot input.")
    epochs: int = Field(10, ge=1, le=100_000, description="Passes over the fitted prices.")
    streams: int = Field(10, ge=1, le=1_000, description="Pieces of the series that are read side by side.")
    clip: float = Field(5.0, gt=0, le=1e9, description="Largest size of any entry of the gradient.")
    weight_scale: float = Field(0.01, gt=0, le=10, description="Standard deviation of the first weights.")


class LstmOptions(NetworkOptions):
    hidden: int = Field(16, ge=1, le=512, description="Units in the LSTM layer.")
    unroll: int = Field(40, ge=2, le=10_000, description="Steps that each update looks back through.")
    learning_rate: float = Field(0.05, gt=0, le=10, description="Adam's first rate, which falls to zero.")
    epochs: int = Field(12, ge=1, le=100_000, description="Rounds of training.")
    updates: int = Field(4, ge=1, le=10_000, description="Updates in an epoch, whatever the series' length.")
    streams: int = Field(
        32, ge=1, le=1_000, description="Stretches of the series that are read side by side."
    )
    augment: float = Field(
        0.5, ge=0, le=1, description="Share of the streams that are replayed under redrawn states."
    )


class PretrainedOptions(Settings):
    signals: tuple[str, ...] = Field((), description="Further columns to read. The network reads none.")
    weights: Path | str | None = Field(
        None, description="A .zip file or a pretraining experiment to take weights from, if not the shipped."
    )

    @field_validator("signals")
    @classmethod
    def _prices_only(cls, signals: tuple[str, ...]) -> tuple[str, ...]:
        if signals:
            raise ValueError(f"pretrained reads prices alone; use switching to read {', '.join(signals):.60}")
        return signals

    @field_validator("weights", mode="before")
    @classmethod
    def _file_or_name(cls, weights: object) -> object:
        """A file need not exist yet, or any more: a saved model holds its weights."""
        if isinstance(weights, PathLike) or (isinstance(weights, str) and weights.endswith(".zip")):
            return users_path(weights).absolute()
        if not isinstance(weights, str | None):
            raise ValueError(f"should be a .zip file or an experiment's name, not {weights!r:.60}")
        return weights


def weights_of(choice: Choice[Any]) -> Path | str | None:
    """The file or the pretraining experiment that a method of a config names, if any."""
    return choice.options.weights if isinstance(choice.options, PretrainedOptions) else None
