"""The workflow, profiles and configs that come with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries them inside the package; a checkout has them at its root.
PROJECT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]
DEFAULT_CONFIG = PROJECT / "config" / "config.yaml"


def shipped_configs() -> dict[str, Path]:
    return {"paper": DEFAULT_CONFIG} | {
        path.stem: path for path in sorted(DEFAULT_CONFIG.parent.glob("*.yaml"))
    }
