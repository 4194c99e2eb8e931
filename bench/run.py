#!/usr/bin/env python3
"""Time the workloads on the devices present, beside the peers whose paths you give.

The scans take up to 4 GB in the temporary folder. docs/performance.md explains the figures.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from measure import Usage, error, measure, seconds_to_read
from workloads import CASES, SCANS, Case

Row = dict[str, Any]


def time_parts(program: Path, pattern: str) -> list[Row]:
    """Those of mrirecon_bench that match. One that could not run has an error_message."""
    words = [str(program.with_name("mrirecon_bench")), f"--benchmark_filter={pattern}", "--benchmark_format=json"]
    said = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [row | {"name": row["name"].split("/iterations:")[0]} for row in json.loads(said)["benchmarks"]]


def memory(usage: Usage) -> str:
    return f"host {usage.host_bytes / 1e9:.2f} GB" + (
        f", GPU {usage.gpu_bytes / 1e9:.1f} GB" if usage.gpu_bytes else ""
    )


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.program: Path = options.mrirecon
        copies = [row for row in time_parts(self.program, "limit/copy") if "error_message" not in row]
        self.copy_rates = {row["name"].split("/")[0]: 1e9 * row["GB/s"] for row in copies}
        self.has_gpu = "cuda" in self.copy_rates
        self.starts: dict[str, float] = {}
        self.peers: dict[Any, tuple[Usage, float]] = {}

    def wants(self, name: str) -> bool:
        return re.search(self.options.only, name) is not None

    def device_of(self, case: Case) -> str:
        return case.device if case.device != "fastest" else "cuda" if self.has_gpu else "cpu"

    def name_of(self, case: Case) -> str:
        return f"{case.workload}, {case.title}, {self.device_of(case)}" + (
            f" on {case.cores} cores" if case.cores else ""
        )

    def seconds_to_start(self, device: str, folder: Path) -> float:
        """A whole run on a scan that is too small to count."""
        if device not in self.starts:
            subprocess.run([self.program, "simulate", "-q", "--matrix", "16", "-o", "small.h5"], cwd=folder, check=True)
            command = [str(self.program), "-q", "--device", device, "small.h5", "-o", "small.nii"]
            self.starts[device] = measure([command], folder, 3).seconds
        return self.starts[device]

    def least_seconds(self, case: Case, folder: Path, report: Row) -> float:
        """The start, and the longer of reading the inputs and of copying maps and twelve images in each iteration."""
        device = report["device"].split(":")[0]
        inputs = [folder / word for word in case.words.split() if word.startswith("k")]
        reading = seconds_to_read(inputs, case.cores or len(os.sched_getaffinity(0)))
        iterations = sum(solve["iterations"] for solve in report["solves"])
        voxels = math.prod(report["choices"]["solved_matrix"])
        solving = iterations * 8 * voxels * (report["choices"]["virtual_coils"] + 12) / self.copy_rates[device]
        return float(max(reading, solving) + (self.seconds_to_start(device, folder) if case.scans == 1 else 0))

    def time_bart(self, case: Case, folder: Path, pinned: list[str]) -> tuple[Usage, float]:
        results = []
        for way in case.bart:
            on_gpu = "-g" in way[-1].split()
            if on_gpu and not self.has_gpu:
                continue
            key = (case.workload, way, case.cores)
            if key not in self.peers:
                commands = [[*pinned, self.options.bart, *command.split()] for command in way]
                usage = measure(commands, folder, self.options.peer_repeats or self.options.repeats, on_gpu)
                self.peers[key] = usage, error(folder / "image.cfl", folder / "k_truth.cfl")
            results.append(self.peers[key])
        return min(results, key=lambda result: result[0].seconds)

    def time_program(self, program: Path, case: Case, folder: Path, pinned: list[str], repeats: int) -> Usage:
        device = self.device_of(case)
        start = [*pinned, str(program), "-q", "--device", "cuda" if case.scans > 1 and self.has_gpu else device]
        watches_gpu = self.has_gpu and device != "cpu" and program == self.program and case.scans == 1
        for earlier in folder.glob("image.*"):
            earlier.unlink()
        one = measure([[*start, "--report", "report.json", *case.words.split()]], folder, repeats, watches_gpu)
        if case.scans == 1:
            return one
        with tempfile.TemporaryDirectory(dir=folder) as name:
            scans = [Path(name, f"{number}.h5") for number in range(case.scans)]
            for scan in scans:
                scan.hardlink_to(folder / "k.h5")
            many = measure([[*start, *map(str, scans), "-o", f"{name}/{{}}.nii"]], folder, repeats)
        return replace(many, seconds=(many.seconds - one.seconds) / (case.scans - 1), report=one.report)

    def time_case(self, case: Case, folder: Path) -> Row:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: case.cores]))
        pinned = ["taskset", "-c", cores] if case.cores else []
        usage = self.time_program(self.program, case, folder, pinned, self.options.repeats)
        report = usage.report
        truth = next(folder.glob("k_truth.[cn]*"))
        wrong = error(folder / report["output"], truth)
        stages = report["stage_seconds"]
        row = {
            "name": self.name_of(case),
            **asdict(usage),
            "error": wrong,
            "stages": stages,
            "device": report["device"],
        }
        row["over_limit"] = usage.seconds / self.least_seconds(case, folder, report)
        print(
            f"{row['name']}\n  mrirecon {usage.seconds:7.3f} s on {row['device']}, error {wrong:.2%}, {memory(usage)}",
            end="",
        )
        print(f", {row['over_limit']:.1f} times the limit")
        print("   ", ", ".join(f"{stage} {seconds:.3f}" for stage, seconds in stages.items() if seconds >= 0.0005))
        if self.options.baseline:
            repeats = self.options.peer_repeats or self.options.repeats
            before = self.time_program(self.options.baseline, case, folder, pinned, repeats)
            row["baseline"] = asdict(before) | {"error": error(folder / report["output"], truth)}
            print(
                f"  baseline {before.seconds:7.3f} s on {before.report['device']}, "
                f"error {row['baseline']['error']:.2%}, {memory(before)}:"
                f" {before.seconds / usage.seconds:.1f} times as long"
            )
        if case.bart and self.options.bart:
            peer, peer_error = self.time_bart(case, folder, pinned)
            row["bart"] = asdict(peer) | {"error": peer_error}
            ratio = peer.seconds / usage.seconds
            print(
                f"  BART     {peer.seconds:7.3f} s, error {peer_error:.2%}, {memory(peer)}: {ratio:.1f} times as long"
            )
        return row

    def whole_runs(self) -> list[Row]:
        rows = []
        for workload, words in SCANS.items():
            cases = [case for case in CASES if case.workload == workload and self.wants(self.name_of(case))]
            cases = [case for case in cases if self.has_gpu or case.device != "cuda"]
            if not cases:
                continue
            with tempfile.TemporaryDirectory() as name:
                simulate = ["simulate", "-q", "--device", "cuda" if self.has_gpu else "cpu"]
                subprocess.run([self.program, *simulate, *words.split()], cwd=name, check=True)
                # Writing the scan back to the disk would compete with the runs.
                os.sync()
                rows += [self.time_case(case, Path(name)) for case in cases]
        return rows

    def parts(self) -> list[Row]:
        names = ["cpu/reading/1GB"]
        for part in ("iteration", "nufft-forward", "nufft-adjoint"):
            names += [f"cpu/{part}/radial2d", f"cuda/{part}/radial2d", f"cuda/{part}/radial3d"]
        names = [name for name in names if self.wants(name) and name.split("/")[0] in self.copy_rates]
        rows = time_parts(self.program, f"^({'|'.join(names)})/") if names else []
        for row in rows:
            if "error_message" in row:
                sys.exit(f"{row['name']} failed: {row['error_message']}")
            text = f"{row['name']:30}{row['real_time']:9.3f} ms, {row['over_copy']:.1f} times a copy"
            if "error" in row:
                text += f", error {row['error']:.0e}"
            if "one_thread_ms" in row:
                text += f", {row['one_thread_ms']:.0f} ms on one thread"
            if "peer_ms" in row:
                text += f"; peer {row['peer_ms']:.3f} ms, {row['times_faster']:.2f} times as long"
            print(text + (f", error {row['peer_error']:.0e}" if "peer_error" in row else ""))
        return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mrirecon", default="build/bin/mrirecon", type=lambda path: Path(path).absolute())
    parser.add_argument("--baseline", type=lambda path: Path(path).absolute(), help="another build of mrirecon")
    parser.add_argument("--bart", type=os.path.abspath, help="BART's executable, built with CUDA if there is a GPU")
    parser.add_argument("--finufft", type=os.path.abspath, help="libfinufft.so")
    parser.add_argument("--cufinufft", type=os.path.abspath, help="libcufinufft.so")
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression for the names to run")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer-repeats", type=int, help="BART's and the baseline's, if fewer")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()
    for peer in ("finufft", "cufinufft"):
        if getattr(options, peer):
            os.environ[peer.upper()] = getattr(options, peer)

    bench = Bench(options)
    rates = ", ".join(f"{device} {rate / 1e9:.0f} GB/s" for device, rate in bench.copy_rates.items())
    print(f"{len(os.sched_getaffinity(0))} cores. A copy moves: {rates}")
    if bench.wants("version"):
        print(f"--version: {1000 * measure([[str(bench.program), '--version']], Path(), 21).seconds:.0f} ms")
    figures = {"runs": bench.whole_runs(), "parts": bench.parts()}
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1))
    if bench.wants("realtime"):
        device = ["--device", "cuda"] if bench.has_gpu else ["--frames", "100"]
        sys.stdout.flush()
        server = [sys.executable, str(Path(__file__).with_name("server.py")), str(bench.program), "--scans", "0"]
        subprocess.run([*server, *device, "--unpaced"], check=True)


if __name__ == "__main__":
    main()
