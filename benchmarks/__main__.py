"""Time every case beside its peers: `python -m benchmarks [WORD ...]`.

Words select modules, such as `market` for speed_market.py. Each rewrites its section of results.md.
"""

import os
import platform
import re
import sys
from pathlib import Path

from benchmarks.measure import Measurement, measure
from marketmood.core.threads import ONE_THREAD

HERE = Path(__file__).parent
COLUMNS = [
    "Feature",
    "Interface",
    "Size",
    "Ours",
    "Peak MB",
    "Peers, as a multiple of our time",
    "Over floor",
]


def main(words: list[str]) -> None:
    os.environ.update(ONE_THREAD, XLA_FLAGS="--xla_cpu_multi_thread_eigen=false")
    from importlib import import_module

    for path in sorted(HERE.glob("speed_*.py")):
        topic = path.stem.removeprefix("speed_")
        if words and topic not in words:
            continue
        module = import_module(f"benchmarks.{path.stem}")
        lines: list[str] = []
        _emit(lines, f"## {topic}", "", (module.__doc__ or "").strip(), "", f"Timed on {_machine()}.", "")
        _emit(lines, _row(COLUMNS), _row(["---"] * 7))
        for number, case in enumerate(module.CASES):
            ours = measure(module.__name__, number, "ours")
            peers = {name: measure(module.__name__, number, name) for name in case.peers}
            floor = measure(module.__name__, number, "floor") if case.floor else None
            cells = [
                case.feature,
                case.interface,
                case.size,
                _duration(ours.seconds),
                f"{ours.megabytes:,.0f}",
            ]
            over_floor = f"{ours.seconds / floor.seconds:.1f}x" if floor else ""
            _emit(lines, _row([*cells, _ratios(ours, peers), over_floor]))
        _emit(lines, "")
        _store(topic, "\n".join(lines))


def _store(topic: str, section: str) -> None:
    path = HERE / "results.md"
    sections = {text.split()[1]: text for text in re.split(r"\n(?=## )", path.read_text())[1:]}
    heading = (
        "# Speed\n\nWritten by `make bench`. Each section comes from one run, with nothing else running.\n"
    )
    path.write_text(
        "\n".join([heading, *(text for _, text in sorted((sections | {topic: section}).items()))])
    )


def _ratios(ours: Measurement, peers: dict[str, Measurement]) -> str:
    """The fastest peer comes first."""
    ranked = sorted(peers.items(), key=lambda peer: peer[1].seconds)
    return ", ".join(f"{name} {peer.seconds / ours.seconds:,.1f}x" for name, peer in ranked)


def _duration(seconds: float) -> str:
    unit, size = next(
        ((u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= s), ("ns", 1e-9)
    )
    return f"{seconds / size:.3g} {unit}"


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _emit(lines: list[str], *more: str) -> None:
    lines.extend(more)
    print(*more, sep="\n", flush=True)


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    model = name[1] if name else platform.machine()
    return f"{os.cpu_count()} cores of {model}, Python {platform.python_version()}"


if __name__ == "__main__":
    main(sys.argv[1:])
