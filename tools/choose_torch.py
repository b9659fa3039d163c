"""Put the right build of PyTorch in the environment, before pip installs the rest.

On Linux, PyPI's build brings about 3 GB of CUDA. So take the CPU build, unless a GPU is asked for, or pip has
been pointed at an index of the user's own, which then decides. Other systems' builds have no CUDA.
"""

import argparse
import re
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
CONSTRAINTS = Path(__file__).resolve().parents[1] / "constraints.txt"
PIP = [sys.executable, "-m", "pip"]


def has_own_index() -> bool:
    """pip lists the settings from its environment variables too."""
    settings = subprocess.run([*PIP, "config", "list"], capture_output=True, text=True).stdout
    return bool(re.search(r"\.((extra-)?index-url|find-links|no-index)='[^']", settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="take the build with CUDA")
    parser.add_argument("--index", default=CPU_INDEX, help="where the CPU build is")
    options = parser.parse_args()
    installed = next((found.version for found in distributions(name="torch")), None)
    if options.gpu:
        if installed and installed.endswith("+cpu"):
            subprocess.run([*PIP, "uninstall", "--quiet", "--yes", "torch"], check=True)
    elif sys.platform == "linux" and not has_own_index():
        # The index has only some of PyTorch's dependencies, so those come from PyPI with the rest.
        install = [*PIP, "install", "--quiet", "--no-deps", "--constraint", str(CONSTRAINTS), "torch"]
        if subprocess.run([*install, "--retries", "1", "--index-url", options.index]).returncode:
            print(f"{options.index} did not give PyTorch, so pip takes the larger build with CUDA.")


if __name__ == "__main__":
    main()
