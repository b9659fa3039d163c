"""The Snakemake command that runs a study from any folder."""

import json
import sys
from pathlib import Path

from marketmood.core.files import write_whole
from marketmood.study.config import Study
from marketmood.study.fingerprint import fingerprint
from marketmood.study.shipped import PROJECT


def snakemake_command(study: Study, folder: Path, cores: str) -> list[str]:
    """Snakemake works inside the output folder, on a frozen copy of the config, so no path needs quoting."""
    folder = folder.resolve()
    config = study.model_dump(mode="json") | {"output": "."}
    frozen = folder / ".snakemake" / "marketmood" / f"{fingerprint(config)}.json"
    write_whole(frozen, json.dumps(config))
    options = {
        "--snakefile": PROJECT / "Snakefile",
        "--configfile": frozen,
        "--workflow-profile": PROJECT / "profiles" / "default",
        "--directory": folder,
        "--cores": cores,
    }
    return [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        *(str(word) for pair in options.items() for word in pair),
    ]
