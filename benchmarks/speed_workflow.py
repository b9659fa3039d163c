"""Whole runs on all cores, in wall time unless marked CPU. Peak memory is that of the largest process.

A sweep is section 3 with `switching`. Its floor is the same simulations, fits and decoding in one warm
process, divided by the number of cores, and its peer is a plain script of the NumPy market and hmmlearn.
The floor of the default run is its own jobs with no imports and no scheduling.
"""

import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path

from benchmarks.case import Case, Seconds
from benchmarks.commands import MARKETMOOD, run, scratch

Work = Callable[[], object]
# Serial loops take the same time for each replicate, so long ones are timed on this many and scaled.
MOST_LOOPED = 100
SHARD = 50


def sweep(replicates: int) -> Path:
    config = scratch() / "sweep.yaml"
    config.write_text(f"seed: 11\nexperiments: {{sweep: {{replicates: {replicates}, methods: [switching]}}}}")
    return config


def fresh_run(config: str | int, *arguments: str, cpu: bool = False, cold: bool = False) -> Work:
    path = sweep(config) if isinstance(config, int) else config

    def work() -> Seconds | None:
        used = run(*MARKETMOOD, "run", path, "--out", scratch(), *arguments, cold=cold)
        return used if cpu else None

    return work


def second_run() -> Work:
    command = [*MARKETMOOD, "run", "smoke", "--out", scratch()]
    run(*command)
    return lambda: run(*command) and None


def aggregation(replicates: int) -> Work:
    """The aggregate job alone, on renumbered copies of one real shard."""
    from marketmood.core.archive import Archive, write_archive
    from marketmood.regimes.scoring.jobs import aggregate

    folder = scratch()
    run(*MARKETMOOD, "run", sweep(SHARD), "--out", folder)
    with Archive(next(folder.glob("work/sweep/switching/viterbi/*/*.zip"))) as real:
        tables = {name: real[name] for name in real if name.endswith(".parquet")}
    shards = [folder / f"{start}.zip" for start in range(0, replicates, SHARD)]
    for number, shard in enumerate(shards):
        write_archive(
            shard, {n: t.assign(replicate=t["replicate"] + SHARD * number) for n, t in tables.items()}
        )
    return lambda: aggregate([{"switching": shards}], [{}], {"switching": "unsupervised"}, replicates)


def paper_without_overhead() -> Work:
    """The CPU time of the default run's jobs in one process, with everything imported and loaded."""
    from marketmood.study.runner import run_job

    folder = scratch()
    run(*MARKETMOOD, "run", "--out", folder)
    logs = [log for log in (folder / "work").rglob("*.log") if log.parent.name not in ("record", "publish")]
    jobs = {log.with_suffix(".zip"): re.findall("Code: (.*)", log.read_text())[0] for log in logs}

    def work() -> Seconds:
        start = time.process_time()
        with redirect_stderr(StringIO()):
            assert not any(run_job(code, output) for output, code in jobs.items())
        return Seconds(time.process_time() - start)

    work()
    return work


def plain_paper() -> Work:
    return lambda: run(sys.executable, "-m", "benchmarks.plain_paper", 100)


def plain_sweep(replicates: int) -> Work:
    def work() -> Seconds:
        start = time.perf_counter()
        import numpy as np

        from benchmarks.plain_market import random_states, simulate
        from benchmarks.plain_methods import gaussian_hmm

        import hmmlearn.hmm  # noqa: F401  # isort: skip

        imports, rng = time.perf_counter() - start, np.random.default_rng(11)

        def replicate(_: int) -> None:
            returns = 100 * np.diff(np.log(simulate(random_states(1000, (0.95, 0.98), rng), 1000, rng)))
            gaussian_hmm(returns).predict(returns[:, None])

        return Seconds(imports + _looped(replicate, replicates))

    return work


def library_loop(replicates: int) -> Work:
    import marketmood as mm

    def replicate(number: int) -> None:
        prices = mm.simulate(seed=11, replicate=number).prices
        model = mm.fit(prices)
        model.filter(prices), model.smooth(prices), model.decode(prices)

    replicate(0)
    return lambda: Seconds(_looped(replicate, replicates) / min(replicates, os.cpu_count() or 1))


def _looped(replicate: Callable[[int], None], replicates: int) -> float:
    count, start = min(replicates, MOST_LOOPED), time.perf_counter()
    for number in range(count):
        replicate(number)
    return (time.perf_counter() - start) * replicates / count


def _case(feature: str, size: str, ours: Callable[[], Work], **more: object) -> Case:
    return Case(feature, size, ours, interface="workflow", warm_up=False, **more)


CASES = [
    _case("smoke", "second run", second_run),
    _case("smoke", "warm", partial(fresh_run, "smoke")),
    _case("paper", "cold compile cache", partial(fresh_run, "paper", cold=True)),
    _case("paper", "warm", partial(fresh_run, "paper")),
    _case(
        "paper",
        "warm, CPU",
        partial(fresh_run, "paper", cpu=True),
        peers={"plain script": plain_paper},
        floor=paper_without_overhead,
    ),
    _case("herding", "warm", partial(fresh_run, "herding")),
    _case("lifelike", "warm", partial(fresh_run, "lifelike")),
    _case("calibration", "warm", partial(fresh_run, "calibration")),
    *(
        _case(
            "sweep",
            f"{replicates:,} replicates",
            partial(fresh_run, replicates),
            peers={"plain script": partial(plain_sweep, replicates)},
            floor=partial(library_loop, replicates),
        )
        for replicates in (1, 100, 1000, 10_000)
    ),
    _case("planning", "10,000 replicates", partial(fresh_run, 10_000, "--", "--dry-run", "--quiet")),
    _case("aggregation", "10,000 replicates", partial(aggregation, 10_000)),
]
