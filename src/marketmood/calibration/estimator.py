"""An amortised estimator of the posterior: trained once on simulations, and then applied to any series."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch

from marketmood.calibration.flow import PosteriorFlow, trained_flow
from marketmood.calibration.options import check_length
from marketmood.calibration.problem import Problem, Progress
from marketmood.calibration.training_set import WINDOW, TrainingSet, windows_of
from marketmood.core.archive import Archive, Contents, write_archive
from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.seeds import stream

FORMAT = 1
LEAST_RUNS = 100
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 2_000
_MOST_RANKED, _DRAWS_PER_RANK = 500, 59  # with 59 draws, the middle 54 of 60 ranks are exactly 90%


class Scaling(NamedTuple):
    """Brings summaries of any size and with heavy tails near to standard normal."""

    centre: Floats
    spread: Floats
    whitening: Floats

    @classmethod
    def of(cls, features: Floats, windows: int) -> "Scaling":
        """All windows are scaled alike. The whitening is of the summaries alone."""
        summaries, pooled = np.hsplit(features, [features.shape[1] - windows * WINDOW])
        centre, spread = _centre_and_spread(summaries)
        if windows:
            shared = np.tile(_centre_and_spread(pooled.reshape(-1, WINDOW)), windows)
            centre, spread = np.hstack([[centre, spread], shared])
        scaled = cls(centre, spread, np.empty(0))(features)[:, : summaries.shape[1]]
        covariance = scaled.T @ scaled / len(scaled) + 1e-3 * np.eye(summaries.shape[1])
        return cls(centre, spread, np.linalg.inv(np.linalg.cholesky(covariance)))

    def __call__(self, features: Floats) -> Floats:
        return np.arcsinh((features - self.centre) / self.spread).clip(-8, 8)


@dataclass(frozen=True, repr=False, eq=False)
class Estimator:
    flow: PosteriorFlow
    scaling: Scaling
    about: dict[str, Any]  # what it was trained for, and how it did on held-out runs

    @classmethod
    def train(
        cls,
        problem: Problem,
        runs: TrainingSet,
        simulations: int,
        steps: tuple[int, int],
        seed: int,
        progress: Progress = lambda _: None,
    ) -> "Estimator":
        if (count := len(runs.scores)) < LEAST_RUNS:
            raise InputError(
                f"{problem.name}: only {count} of {simulations:,} runs neither froze nor exploded, and "
                f"at least {LEAST_RUNS} are needed; narrow the priors"
            )
        windows = windows_of(problem)
        scaling, rng = Scaling.of(runs.features, windows), stream(seed, "estimator")
        scores, features = _tensor(runs.scores), _tensor(scaling(runs.features))
        held = min(int(_HELD_OUT_SHARE * count), _MOST_HELD_OUT)
        flow = trained_flow(
            (scores[held:], features[held:]), (scores[:held], features[:held]), windows, rng, progress
        )
        estimator = cls(flow, scaling, {})
        ranked = min(held, _MOST_RANKED)
        ranks = (estimator.draw(runs.features[:ranked], _DRAWS_PER_RANK, rng) < runs.scores[:ranked]).sum(
            axis=0
        )
        estimator.about.update(
            format=FORMAT,
            problem=_identity(problem),
            steps=list(steps),
            simulations=simulations,
            failed=simulations - count,
            held_out=ranked,
            coverage=dict(
                zip(problem.free, ((ranks >= 3) & (ranks <= 56)).mean(axis=0).tolist(), strict=True)
            ),
        )
        return estimator

    def draw(self, features: Floats, count: int, rng: np.random.Generator) -> Floats:
        """(count, ..., free) prior scores, for (..., features)."""
        noise = _tensor(rng.standard_normal((count, *features.shape[:-1], self.flow.free)))
        with torch.no_grad():
            given = _tensor(self.scaling(features))
            parts = noise.split(max(1, 4_096 * features.shape[-1] // features.size))
            return torch.cat([self.flow.transformed(part, given) for part in parts]).double().numpy()

    def log_densities(self, scores: Floats, features: Floats) -> Floats:
        with torch.no_grad():
            return self.flow.log_density(_tensor(scores), _tensor(self.scaling(features))).double().numpy()

    def distance(self, features: Floats) -> float:
        """Mahalanobis's, from the summaries that it was trained on."""
        return float(np.linalg.norm(self.scaling.whitening @ self.scaling(features)[: self.flow.summaries]))

    def check_serves(self, problem: Problem, steps: int) -> None:
        for key, theirs in self.about["problem"].items():
            if _identity(problem)[key] != theirs:
                raise InputError(f"estimator: was trained for other {key}: {theirs!s:.300}")
        check_length(steps, self.about["steps"])

    def contents(self) -> Contents:
        weights = {f"flow/{name}.npy": one.numpy() for name, one in self.flow.state_dict().items()}
        scaling = {f"{name}.npy": one for name, one in self.scaling._asdict().items()}
        return {"estimator.json": self.about, **scaling, **weights}

    @classmethod
    def from_contents(cls, contents: Mapping[str, Any]) -> "Estimator":
        about, scaling = contents["estimator.json"], Scaling(*(contents[f"{n}.npy"] for n in Scaling._fields))
        if about["format"] != FORMAT:
            raise InputError("estimator: was saved by another version of marketmood; train it again")
        with torch.random.fork_rng(devices=[]):
            windows = (len(scaling.centre) - len(scaling.whitening)) // WINDOW
            flow = PosteriorFlow(len(about["coverage"]), len(scaling.centre), windows)
        flow.load_state_dict({name: torch.tensor(contents[f"flow/{name}.npy"]) for name in flow.state_dict()})
        return cls(flow.eval(), scaling, about)

    def save(self, path: str | Path) -> None:
        write_archive(Path(path).expanduser(), self.contents())

    @classmethod
    def load(cls, path: str | Path) -> "Estimator":
        try:
            with Archive(Path(path).expanduser()) as archive:
                return cls.from_contents(archive)
        except InputError:
            raise
        except (OSError, BadZipFile, KeyError, ValueError, RuntimeError) as error:
            raise InputError(f"{path} is no estimator saved by marketmood, or is damaged ({error})") from None

    def __repr__(self) -> str:
        return f"Estimator({self.about['problem']['model']}, simulations={self.about['simulations']:,})"


def _identity(problem: Problem) -> dict[str, Any]:
    parameters = problem.parameters.model_dump(mode="json")
    return {
        "model": problem.name,
        "code": problem.users_digest,
        "options": problem.model.model_dump(mode="json"),
        "priors": [[name, prior] for name, prior in parameters["priors"].items()],
        "fixed values": parameters["fixed"],
    }


def _tensor(array: Floats) -> torch.Tensor:
    return torch.as_tensor(array, dtype=torch.float32)


def _centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    lowest, low, centre, high, highest = np.quantile(values, [0.001, 0.16, 0.5, 0.84, 0.999], axis=0)
    spread = np.where(high > low, high - low, highest - lowest) / 2
    # A column that never varies, such as the length, says nothing.
    return centre, np.where(spread > 1e-9 * np.abs(centre), spread, np.inf)
