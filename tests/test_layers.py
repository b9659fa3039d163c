"""Imports point down the layers, and light modules stay light."""

import subprocess
import sys

import pytest

from marketmood.sources import PACKAGE, imported_names, module_file

# A part may import its own files and any layer below its own. Top-level modules count as "base".
LAYERS = [
    {"cli"},
    {"stages", "pipeline"},
    {"report"},
    {"figures"},
    {"scoring"},
    {"returns"},
    {"market", "regimes", "prices"},
    {"numerics"},
    {"config", "base"},
]
HEAVY = {"numpy", "pandas", "numba", "torch", "scipy", "matplotlib", "pyarrow", "snakemake"}


def layer_of(file):
    folder, *rest = file.relative_to(PACKAGE).parts
    part = folder if rest else "base"
    return next(depth for depth, layer in enumerate(LAYERS) if part in layer), part


def test_imports_point_down():
    upward = []
    for file in PACKAGE.rglob("*.py"):
        if file.stem in ("__init__", "__main__"):
            continue
        depth, part = layer_of(file)
        names = (name for name in imported_names(file) if name.startswith("marketmood."))
        for target in filter(None, map(module_file, names)):
            target_depth, target_part = layer_of(target)
            siblings = {part, target_part} <= {"market", "regimes", "prices"} and part != target_part
            if target_depth < depth or siblings:
                upward.append(f"{file.relative_to(PACKAGE)} imports {target.relative_to(PACKAGE)}")
    assert not upward


@pytest.mark.parametrize(
    "code",
    [
        "import marketmood",
        "import marketmood.cli.main",
        "from pathlib import Path\n"
        "from marketmood.config.loading import find_config, load_study\n"
        "from marketmood.pipeline.plan_study import plan_study\n"
        "for name in 'paper', 'herding': plan_study(load_study(find_config(name)), Path('absent'))",
    ],
    ids=["package", "command", "planning"],
)
def test_nothing_heavy_is_imported_by(code):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True
    )
    assert not HEAVY & set(loaded.split())
