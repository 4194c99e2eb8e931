"""The time and memory of whole processes, and the error of the images that they write."""

import gzip
import json
import os
import subprocess
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

Command = list[str]


@dataclass
class Usage:
    seconds: float
    host_bytes: int = 0
    gpu_bytes: int = 0
    #: What a last command with `--report report.json` wrote.
    report: Any = None


def run_once(commands: list[Command], folder: Path) -> Usage:
    """Runs the commands one after another."""
    start = time.perf_counter()
    peak = 0
    for command in commands:
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        peak = max(peak, 1024 * usage.ru_maxrss)
    seconds = time.perf_counter() - start
    report = folder / "report.json"
    return Usage(seconds, peak, report=json.loads(report.read_text()) if "--report" in commands[-1] else None)


def peak_on_gpu(commands: list[Command], folder: Path) -> int:
    """The most that the first GPU holds beyond what it did before, its context included."""
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    watch = f"nvidia-smi --id={first} --query-gpu=memory.used --format=csv,noheader,nounits --loop-ms=20"
    with subprocess.Popen(watch.split(), stdout=subprocess.PIPE, text=True) as watcher:
        assert watcher.stdout is not None
        before = int(watcher.stdout.readline())
        try:
            run_once(commands, folder)
        finally:
            watcher.terminate()
        used = [int(mebibytes) for mebibytes in watcher.stdout.read().split()]
    return (max([before, *used]) - before) << 20


def measure(commands: list[Command], folder: Path, repeats: int, on_gpu: bool = False) -> Usage:
    """The run of median time. Watching a GPU slows it, so that takes a run of its own."""
    gpu_bytes = peak_on_gpu(commands, folder) if on_gpu else 0
    runs = sorted((run_once(commands, folder) for _ in range(repeats)), key=lambda run: run.seconds)
    return replace(runs[repeats // 2], gpu_bytes=gpu_bytes)


@contextmanager
def magnitudes(path: Path) -> Iterator[Callable[[int], Any]]:
    """Reads so many voxels of a .cfl, or of a NIfTI of floats, since a child's peak memory counts from its parent's."""
    kind = np.dtype(np.complex64 if path.suffix == ".cfl" else np.float32)
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        file.read(0 if path.suffix == ".cfl" else 352)
        yield lambda count: np.abs(np.frombuffer(file.read(kind.itemsize * count), kind)).astype(float)


def pieces(image: Path, truth: Path) -> Iterator[tuple[Any, Any]]:
    """One truth serves every repetition of a series."""
    with magnitudes(image) as read_image:
        while True:
            with magnitudes(truth) as read_truth:
                while (wanted := read_truth(1 << 16)).size:
                    if not (got := read_image(wanted.size)).size:
                        return
                    yield got, wanted


def seconds_to_read(paths: list[Path], threads: int) -> float:
    """The least of three times that it takes to read the files from the page cache, and do nothing with them."""
    block = 1 << 20

    def read_share(share: int) -> None:
        buffer = bytearray(block)
        for path in paths:
            with path.open("rb", buffering=0) as file:
                for offset in range(share * block, path.stat().st_size, threads * block):
                    os.preadv(file.fileno(), [buffer], offset)

    with ThreadPoolExecutor(threads) as pool:
        return min(timeit.repeat(lambda: list(pool.map(read_share, range(threads))), number=1, repeat=3))


def error(image: Path, truth: Path) -> float:
    """The relative RMS error of the magnitude over the whole field of view, after fitting one scale."""
    sums = np.zeros(3)
    for got, wanted in pieces(image, truth):
        sums += [np.sum(got * got), np.sum(got * wanted), np.sum(wanted * wanted)]
    return float(np.sqrt(max(1 - sums[1] ** 2 / (sums[0] * sums[2]), 0)))
