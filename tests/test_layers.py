"""Imports point down the layers, and light modules stay light."""

import subprocess
import sys

import pytest

from marketmood.core.sources import PACKAGE, imported_names, module_file

# A feature may import its own files and any layer below its own.
LAYERS = [
    {"cli"},
    {"study"},
    {"papers"},
    {"calibration"},
    {"returns"},
    {"regimes"},
    {"market"},
    {"prices"},
    {"report"},
    {"core"},
]
HEAVY = {"numpy", "pandas", "numba", "torch", "scipy", "matplotlib", "pyarrow", "snakemake"}


def layer_of(file):
    return next(depth for depth, layer in enumerate(LAYERS) if file.relative_to(PACKAGE).parts[0] in layer)


def test_imports_point_down():
    upward = []
    for file in PACKAGE.rglob("*.py"):
        if file.stem in ("__init__", "__main__"):
            continue
        names = (name for name in imported_names(file) if name.startswith("marketmood."))
        for target in filter(None, map(module_file, names)):
            if layer_of(target) < layer_of(file):
                upward.append(f"{file.relative_to(PACKAGE)} imports {target.relative_to(PACKAGE)}")
    assert not upward


@pytest.mark.parametrize(
    "code",
    [
        "import marketmood",
        "import marketmood.cli.main",
        "import marketmood.study.outline, marketmood.study.progress, marketmood.study.worker\n"
        "from marketmood.study.loading import find_config, load_study\n"
        "from marketmood.study.subject import Subject\n"
        "for name in 'paper', 'herding', 'calibration': Subject(load_study(find_config(name))).all_figures",
    ],
    ids=["package", "command", "planning"],
)
def test_nothing_heavy_is_imported_by(code):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True
    )
    assert not HEAVY & set(loaded.split())
