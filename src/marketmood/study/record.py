"""The last two jobs: recording what made the results, and checking that every method gave some."""

import json
import platform
import subprocess
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, distribution, distributions
from pathlib import Path
from typing import Any

from marketmood.core.archive import Contents, read_member
from marketmood.core.folder import Receipt
from marketmood.core.sources import PACKAGE, digest
from marketmood.study.manifest import CURRENT, MANIFEST, PLANNED, Manifest
from marketmood.study.task import RECEIPT_FILE, WORK, leaves
from marketmood.study.yaml_text import format_yaml


def record(config: dict[str, Any], out: Path, **_results: Any) -> Contents:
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
    own = {"config.yaml": format_yaml(config), "provenance.json": json.dumps(provenance, indent=1)}
    manifest = Manifest.read(out, PLANNED if (out / PLANNED).is_file() else CURRENT)
    receipts = [Receipt.read((out / WORK / archive).with_name(RECEIPT_FILE)) for archive in manifest.used]
    files: dict[str, str | None] = {
        name: one[-1] for receipt in receipts for name, one in receipt.files.items()
    }
    files |= {f"run/{name}": sha256(text.encode()).hexdigest() for name, text in own.items()}
    files.pop(MANIFEST, None)
    return own | {"manifest.json": replace(manifest, files=dict(sorted(files.items()))).text()}


def publish(
    summaries: dict[str, Path],
    scores: dict[str, dict[str, Path]],
    unscored: dict[str, list[list[Path]]],
    wanted: dict[str, int],
    **_results: Any,
) -> Contents:
    """Gives a warning for each method with failures. The runner removes the files of earlier configs."""
    warnings, errors = [], []
    for experiment, archives in (summaries | scores).items():
        by_name: dict[str, list[dict[str, Any]]] = {}
        for entry in (entry for path in leaves(archives) for entry in read_member(path, "failures.json")):
            by_name.setdefault(entry["name"], []).append(entry)
        for name, entries in by_name.items():
            fits, failed = (sum(entry[key] for entry in entries) for key in ("fits", "failed"))
            why = next((entry["why"] for entry in entries if entry["why"]), "")
            if failed == fits:
                errors.append(f"{experiment}: {name} failed on every fit: {why}")
            elif why:
                count = f" failed on {failed:,} fits" if failed else ""
                warnings.append(f"{experiment}: {name}{count}: {why}")
    # Elsewhere a failed market counts as a failed fit.
    for experiment, points in unscored.items():
        stored = (one for path in leaves(points) for one in read_member(path, "failures.json").items())
        if whys := [why for replicate, why in stored if int(replicate) < wanted[experiment]]:
            markets = wanted[experiment] * len(points)
            summary = f"{experiment}: {len(whys):,} of {markets:,} markets failed: {whys[0]}"
            (errors if len(whys) == markets else warnings).append(summary)
    return {"warnings.json": warnings, "errors.json": errors}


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
