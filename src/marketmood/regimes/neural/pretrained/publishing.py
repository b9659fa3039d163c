"""Giving a pretraining experiment's weights a stable name."""

from pathlib import Path

from marketmood.core.archive import Contents


def publish_weights(trained: Path, name: str) -> Contents:
    return {f"{name}.zip": trained.read_bytes()}
