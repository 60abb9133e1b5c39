"""Timing one contender on one workload, in a process of its own. Memory is read from Linux's /proc."""

import multiprocessing
import os
import platform
import re
import statistics
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from bench import workloads
from bench.contenders import CONTENDERS, Job

SLOW = 3.0
"""No further run of a trial starts after this many seconds."""


class Failed(Exception):
    """A contender raised, crashed or ran out of time."""


@dataclass
class Trial:
    """What to measure."""

    contender: str
    workload: str
    k: int
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class Reading:
    """What was measured."""

    seconds: float
    """The median run. For a single-threaded peer, the lower of that and `cpu_seconds`."""
    cpu_seconds: float
    sse: float
    sizes: tuple[int, int]
    """The smallest and the largest group."""
    input_mb: float
    rows: int
    peak_mb: float
    """The most memory that the first run added to the process."""
    busy: bool
    """Whether other programs used the cores enough to spoil the time."""
    total_mb: float = 0
    """The most memory that the process held by the end of the first run."""
    remark: str = ""


class Meter:
    """Measures each trial once in a run. Nothing is kept between runs, since that would be no ratio."""

    def __init__(self, timeout: float, without: Sequence[str] = ()) -> None:
        self._without = without
        self.timeout = timeout
        self._readings: dict[str, Reading] = {}
        # Forking a process that has imported these saves a second a trial.
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(["bench.measure", "sklearn.cluster", "kleave._estimators"])

    def __call__(self, trial: Trial) -> Reading:
        """The reading of a trial."""
        if repr(trial) not in self._readings:
            self._readings[repr(trial)] = self._read(trial)
        return self._readings[repr(trial)]

    def leaves_out(self, trial: Trial) -> bool:
        """Whether the trial's package is not to be run."""
        return CONTENDERS[trial.contender].package in self._without

    def _read(self, trial: Trial) -> Reading:
        if self.leaves_out(trial):
            raise Failed(f"{trial.contender} was left out")
        is_ours = CONTENDERS[trial.contender].package == "kleave"
        return self._isolated(trial, self.timeout if is_ours else None)

    def _isolated(self, trial: Trial, timeout: float | None) -> Reading:
        # Made here, so that making them does not count as the contender's memory.
        if "/" not in trial.workload:
            (workloads.parquet if "dask" in trial.contender.lower() else workloads.npy)(trial.workload)
        ours, theirs = self._processes.Pipe()
        process = self._processes.Process(target=_serve, args=(trial, theirs))
        process.start()
        theirs.close()
        try:
            outcome = ours.recv() if ours.poll(timeout) else f"not done in {timeout:g} s"
        except EOFError:
            outcome = "the process died"
        finally:
            process.kill()
            process.join()
        if not isinstance(outcome, Reading):
            raise Failed(f"{trial.contender}: {outcome}")
        return outcome


def machine() -> str:
    """The processor and the cores in use."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def memory_mb(kind: str) -> float:
    """This process's present ("VmRSS") or peak ("VmHWM") memory."""
    return int(Path("/proc/self/status").read_text().split(f"{kind}:")[1].split()[0]) * 1024 / 1e6


def _others_seconds() -> float:
    """The time that other programs have spent on our cores."""
    cores = {f"cpu{core}" for core in os.sched_getaffinity(0)}
    lines = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    ticks = sum(int(count) for line in lines if line[0] in cores for count in line[1:4])
    ours = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return ticks / os.sysconf("SC_CLK_TCK") - float(sum(sum(process.cpu_times()[:4]) for process in ours))


def _serve(trial: Trial, parent: Connection) -> None:
    try:
        contender = CONTENDERS[trial.contender]
        job = contender.prepare(trial.workload, trial.k, **trial.options)
        parent.send(_time(job, contender.single_threaded))
    except Exception as error:
        parent.send(traceback.format_exception_only(error)[-1].strip())


def _time(job: Job, single_threaded: bool) -> Reading:
    # Only the calling thread counts for a single-threaded peer, so idle BLAS threads cannot inflate it.
    cpu_clock = time.thread_time if single_threaded else time.process_time
    walls: list[float] = []
    cpus: list[float] = []
    # Reading a workload for the first time can take more memory than the job, so this resets VmHWM.
    Path("/proc/self/clear_refs").write_text("5")
    before, others, spent = memory_mb("VmRSS"), _others_seconds(), 0.0
    while spent < SLOW and (len(walls) < 5 or spent < 0.3):
        cpu, wall = cpu_clock(), time.perf_counter()
        result = job.run()
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_clock() - cpu)
        spent += walls[-1]
        if len(walls) == 1:
            peak = memory_mb("VmHWM")
    busy = _others_seconds() - others > 0.05 + 0.1 * spent
    wall, cpu = statistics.median(walls), statistics.median(cpus)
    grouping = job.read(result)
    sizes = np.bincount(grouping.labels)
    return Reading(
        seconds=min(wall, cpu) if single_threaded else wall,
        cpu_seconds=cpu,
        sse=grouping.sse(),
        sizes=(int(sizes.min()), int(sizes.max())),
        input_mb=grouping.points.nbytes / 1e6,
        rows=len(grouping.points),
        peak_mb=peak - before,
        total_mb=peak,
        busy=busy and not single_threaded,
        remark=grouping.remark,
    )
