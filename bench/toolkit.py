#!/usr/bin/env python3
"""Time the Python package on radial2d: the operators of a training step, and what a callback adds to an iteration.

Needs the package, PyTorch and a GPU. torchkbnufft is timed beside it if it can be imported.
"""

import argparse
import importlib.util
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mrirecon
import numpy as np
import torch

ITERATIONS = 10


def milliseconds(work: Callable[[], object], repeats: int = 30) -> float:
    times = []
    for _ in range(repeats + 3):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[3:])


def training_step(adjoint: Callable[[Any], Any], normal: Callable[[Any], Any], data: Any) -> Callable[[], Any]:
    """Gradient descent, unrolled, with learnt steps. It has no network, so its time is mostly the operators'."""
    steps = torch.full((ITERATIONS,), 0.5, device="cuda", requires_grad=True)

    def step() -> Any:
        steps.grad = None
        x = b = adjoint(data)
        for size in steps:
            x = x - size * (normal(x) - b)
        x.abs().square().sum().backward()
        return steps.grad

    return step


def peer_steps(batch: mrirecon.Batch, data: Any) -> dict[str, Callable[[], Any]]:
    if importlib.util.find_spec("torchkbnufft") is None:
        return {}
    import torchkbnufft as peer

    k = torch.tensor(2 * np.pi * batch.trajectory.T.copy(), device="cuda")
    maps = torch.tensor(batch.coil_maps, device="cuda")[None]
    weights = torch.tensor(batch.weights, device="cuda").to(torch.complex64)[None, None]
    forward, back = peer.KbNufft(batch.shape).cuda(), peer.KbNufftAdjoint(batch.shape).cuda()
    toeplitz, kernel = peer.ToepNufft(), peer.calc_toeplitz_kernel(k, batch.shape, weights=weights[0])

    def adjoint(samples: Any) -> Any:
        return back(weights * samples, k, smaps=maps)

    return {
        "NUFFT": training_step(adjoint, lambda x: adjoint(forward(x, k, smaps=maps)), data[None]),
        "Toeplitz": training_step(adjoint, lambda x: toeplitz(x, kernel, smaps=maps), data[None]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mrirecon", help="the command, which simulates the scan")
    with tempfile.TemporaryDirectory() as folder:
        scan = Path(folder, "k.h5")
        subprocess.run(
            [parser.parse_args().mrirecon, "simulate", "-q", "--workload", "radial2d", "-o", scan], check=True
        )
        batch = mrirecon.open(scan, device="cuda", virtual_coils=32)[0]
    model, data = batch.encoding, torch.tensor(batch.kspace, device="cuda")

    ours = training_step(model.adjoint, model.normal, data)
    print(f"mrirecon: {milliseconds(ours):.2f} ms a training step")
    print(f"  with no operators: {milliseconds(training_step(lambda y: y[:1], lambda x: x, data)):.2f} ms")
    for name, theirs in peer_steps(batch, data).items():
        difference = (theirs() - ours()).norm() / ours().norm()
        print(f"torchkbnufft, {name}: {milliseconds(theirs):.2f} ms; its gradients differ by {difference:.0e}")

    count = 200
    for name, regularizer in (("wavelet", "wavelet"), ("a Python function that does nothing", lambda x, _: x)):
        options: dict[str, Any] = {"regularizer": regularizer, "iterations": count, "tolerance": 0, "lambda_": 1e-5}
        each = milliseconds(partial(model.solve, data, **options), 5) / count
        print(f"FISTA with {name}: {each:.3f} ms an iteration")


if __name__ == "__main__":
    main()
