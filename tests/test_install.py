"""Which PyTorch `make` installs, tried against a local folder, and which Pythons it accepts."""

import os
import subprocess
import sys
import venv
from pathlib import Path
from zipfile import ZipFile

import pip
import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' builds have no CUDA")
def test_the_cpu_build_is_taken_unless_a_gpu_or_another_index_is_asked_for(tmp_path):
    pins = dict(
        line.split("==") for line in (ROOT / "constraints.txt").read_text().split("\n") if "==" in line
    )
    version = f"{pins['torch']}+cpu"
    (folder := tmp_path / "index" / "torch").mkdir(parents=True)
    with ZipFile(wheel := folder / f"torch-{version}-py3-none-any.whl", "w") as archive:
        info = f"torch-{version}.dist-info"
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    (folder / "index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
    venv.create(tmp_path / "venv")
    (only_pip := tmp_path / "only-pip").mkdir()
    (only_pip / "pip").symlink_to(Path(pip.__file__).parent)
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    clean |= {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PYTHONPATH": str(only_pip),
    }

    def has_torch(*arguments, **env):
        command = [
            tmp_path / "venv/bin/python",
            ROOT / "tools/choose_torch.py",
            "--index",
            folder.parent.as_uri(),
        ]
        subprocess.run([*command, *arguments], env=clean | env, check=True)
        return bool(list(tmp_path.glob("venv/lib/*/site-packages/torch-*")))

    assert not has_torch(PIP_INDEX_URL=(tmp_path / "mirror").as_uri())
    assert has_torch()
    assert not has_torch("--gpu")


def test_make_refuses_another_python_at_once(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.version_info = (3, 14, 0)\n")
    command = ["make", "--file", ROOT / "Makefile", f"PYTHON={sys.executable}", ".venv/bin/python"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    made = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert made.returncode != 0
    assert "needs Python 3.11 to 3.13, not 3.14" in made.stderr
    assert not (tmp_path / ".venv").exists()
