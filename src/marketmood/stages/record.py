"""Record what made the results: the resolved config, the seeds, the software and the commit."""

import json
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution, distributions
from typing import Any

import yaml

from marketmood.core.archive import Contents
from marketmood.core.sources import PACKAGE, digest
from marketmood.pipeline.folder import PROVENANCE, RESOLVED_CONFIG
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    config = job.settings["config"]
    provenance = {
        "seeds": {
            "root": config["seed"],
            "streams": "SFC64(SeedSequence(root, spawn_key=(replicate, crc32(purpose), ...)))",
            "replicates": {name: one.get("replicates") for name, one in config["experiments"].items()},
        },
        "git": _checkout() or _installed_from_git(),
        "source_digest": digest(PACKAGE.rglob("*.py")),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": dict(sorted((found.name, found.version) for found in distributions() if found.name)),
    }
    return {
        RESOLVED_CONFIG: yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
        PROVENANCE: provenance,
    }


def _checkout() -> dict[str, Any] | None:
    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True, check=True).stdout.strip()

    with suppress(OSError, subprocess.CalledProcessError):
        # An installed copy may lie inside somebody else's repository.
        if git("ls-files", "__init__.py"):
            return {"commit": git("rev-parse", "HEAD"), "uncommitted_changes": bool(git("status", "-s", "."))}
    return None


def _installed_from_git() -> dict[str, Any] | None:
    with suppress(PackageNotFoundError, KeyError):
        origin = json.loads(distribution("marketmood").read_text("direct_url.json") or "{}")
        return {"commit": origin["vcs_info"]["commit_id"], "uncommitted_changes": False}
    return None
