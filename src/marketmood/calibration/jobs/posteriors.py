"""Calibrating one model to one series."""

from pathlib import Path
from typing import Any

from marketmood.calibration.calibrating import load_estimator, posterior_of
from marketmood.calibration.jobs.reading import stored_series
from marketmood.calibration.options import CalibrationOptions
from marketmood.core.archive import Contents


def calibrate(
    series: Path, model: Any, name: str, options: CalibrationOptions, seed: int, estimator: Path | None = None
) -> Contents:
    trained = load_estimator(estimator) if estimator else None
    return posterior_of(stored_series(series), name, model, options, seed, trained).contents()
