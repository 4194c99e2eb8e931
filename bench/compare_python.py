#!/usr/bin/env python3
"""Time the histogram, convolution and sparse product at 256^3 beside other libraries, on the problems of volumes.cpp.

On the GPU the peers are CuPy and PyTorch. On the CPU they are NumPy and SciPy, and mrirecon gets one core as they do.
Where a peer has several ways, the fastest counts.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

SIDE = 256
SIZE = SIDE**3
Ways = dict[str, Callable[[], Any]]


class Peers:
    """The libraries for one device."""

    def __init__(self, gpu: bool) -> None:
        self.name = "CuPy" if gpu else "NumPy/SciPy"
        self.xp = importlib.import_module("cupy" if gpu else "numpy")
        self.ndimage = importlib.import_module("cupyx.scipy.ndimage" if gpu else "scipy.ndimage")
        self.sparse = importlib.import_module("cupyx.scipy.sparse" if gpu else "scipy.sparse")
        self.torch = importlib.import_module("torch") if gpu else None
        if self.torch:
            self.torch.backends.cudnn.benchmark = True

    def random(self, *shape: int, is_complex: bool = False) -> Any:
        values = self.xp.random.rand(*shape).astype("float32")
        return values + 1j * self.random(*shape) if is_complex else values

    def milliseconds(self, work: Callable[[], Any]) -> float:
        """The median of several runs, or the only one if it is long."""
        times: list[float] = []
        while len(times) < 12 and (sum(times) < 2 or (self.torch and len(times) < 4)):
            start = time.perf_counter()
            work()
            if self.torch:
                self.xp.cuda.runtime.deviceSynchronize()
            times.append(time.perf_counter() - start)
        return 1000 * statistics.median_low(times)

    def histogram(self, crowded: bool, weighted: bool) -> Ways:
        points = self.random(SIZE, 3) * 255.99
        if crowded:
            points = self.xp.where((self.xp.arange(SIZE) % 10 != 0)[:, None], 127 + points / 128, points)
        weights = self.random(SIZE) if weighted else None

        def flat(cells: Any) -> Any:
            return cells[:, 0] + SIDE * (cells[:, 1] + SIDE * cells[:, 2])

        ways: Ways = {f"{self.name} bincount": lambda: self.xp.bincount(flat(points.astype("int32")), weights, SIZE)}
        if torch := self.torch:
            tensor, masses = torch.as_tensor(points), torch.as_tensor(weights) if weighted else None
            ways["PyTorch bincount"] = lambda: torch.bincount(flat(tensor.int()), masses, SIZE)
        return ways

    def convolution(self, side: int, is_complex: bool, separable: bool) -> Ways:
        volume = self.random(SIDE, SIDE, SIDE, is_complex=is_complex)
        taps = self.random(side, side, side, is_complex=is_complex)

        def three_passes() -> Any:
            result = volume
            for axis in range(3):
                result = self.ndimage.convolve1d(result, taps[0, 0], axis, mode="constant")
            return result

        whole = partial(self.ndimage.convolve, volume, taps, mode="constant")
        ways: Ways = {f"{self.name} ndimage": three_passes if separable else whole}
        if torch := self.torch:
            arguments = (torch.as_tensor(array)[None, None] for array in (volume, taps))
            ways["PyTorch conv3d"] = partial(torch.nn.functional.conv3d, *arguments, padding=side // 2)
        return ways

    def product(self) -> Ways:
        steps = self.xp.array([-(SIDE**2), -SIDE, -1, 0, 1, SIDE, SIDE**2], "int32")
        columns = self.xp.sort((self.xp.arange(SIZE, dtype="int32")[:, None] + steps) % SIZE, axis=1).ravel()
        starts = self.xp.arange(SIZE + 1, dtype="int32") * 7
        values, x = self.random(7 * SIZE).astype("complex64"), self.random(SIZE, is_complex=True)
        matrix = self.sparse.csr_matrix((values, columns, starts), shape=(SIZE, SIZE))
        ways: Ways = {f"{self.name} csr": lambda: matrix @ x}
        if torch := self.torch:
            tensor = torch.sparse_csr_tensor(*(torch.as_tensor(a) for a in (starts, columns, values)), (SIZE, SIZE))
            ways["PyTorch csr"] = partial(torch.mv, tensor, torch.as_tensor(x))
        return ways

    def problems(self) -> Iterator[tuple[str, Ways]]:
        for crowded in (False, True):
            for weighted in (False, True):
                name = f"histogram/{'crowded' if crowded else 'even'}-{'weighted' if weighted else 'counted'}"
                yield name, self.histogram(crowded, weighted)
        for kind in ("real", "complex"):
            for ending in ("", "-separable"):
                for side in (3, 5, 7):
                    yield f"convolution/{kind}-{side}{ending}", self.convolution(side, kind == "complex", bool(ending))
        yield "sparse/neighbours", self.product()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="build/bin/mrirecon_bench")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    options = parser.parse_args()
    pattern = f"{options.device}/(histogram|convolution|sparse)/"
    command = [options.bench, f"--benchmark_filter={pattern}", "--benchmark_format=json"]
    output = subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True, stdout=subprocess.PIPE)
    ours = {"/".join(run["name"].split("/")[1:3]): run for run in json.loads(output.stdout)["benchmarks"]}
    peers = Peers(options.device == "cuda")
    print(f"{'problem':34}{'ms':>9}{'/copy':>7}{'peer ms':>10}  best peer")
    for name, ways in peers.problems():
        best, peer = min((peers.milliseconds(work), way) for way, work in ways.items())
        print(f"{name:34}{ours[name]['real_time']:9.3f}{ours[name]['over_copy']:7.1f}{best:10.3f}  {peer}", flush=True)


if __name__ == "__main__":
    main()
