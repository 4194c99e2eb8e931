#!/usr/bin/env python3
"""Time the readers of Siemens and Pulseq files, beside ISMRMRD and beside twixtools and PyPulseq.

Run it with the Python of the tests, which has those. The scans take 7 GB in the temporary folder.
"""

import argparse
import importlib
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measure import measure

sys.path.append(str(Path(__file__).parents[1] / "tests" / "formats"))
writer, twixtools, pp = map(importlib.import_module, ("twix_writer", "twixtools", "pypulseq"))


def seconds_of(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def series(repetitions: int) -> Iterator[Any]:
    """20 slices of 96 x 96 with 32 channels, whose samples are noise under an echo."""
    x, y = np.ogrid[-96:96, -48:48]
    values = np.random.default_rng(0).normal(size=(96, 32, 192, 2)) @ (1, 1j) / (1 + x**2 / 4 + y**2).T[:, None]
    for repetition, number, line in np.ndindex(repetitions, 20, 96):
        bits = (writer.LAST,) * (number == 19 and line == 95)
        counters = {"line": line, "slice": number, "repetition": repetition}
        yield writer.Readout(values[line], counters, bits, (96, 48, 0), (0, 0, 3 * number))


def time_twix(program: str, folder: Path, repetitions: int) -> None:
    yaps = writer.protocol((96, 96, 1), (220, 220, 3), {"sSliceArray.lSize": 20})
    for name, count in (("short", max(repetitions // 8, 1)), ("scan", repetitions)):
        writer.write_twix(folder / f"{name}.dat", [writer.Measurement(yaps, {}, series(count))])
    measure([[program, "convert", "-q", "scan.dat", "-o", "scan.h5"]], folder, 1)
    os.sync()
    for name in ("short.dat", "scan.dat", "scan.h5"):
        usage = measure(
            [[program, "-q", name, "--device", "cpu", "-o", "image.nii", "--report", "report.json"]], folder, 3
        )
        gigabytes = (folder / name).stat().st_size / 1e9
        print(f"{name}, {gigabytes:.2f} GB: {usage.seconds:.2f} s, {usage.host_bytes / 1e6:.0f} MB")
    sys.stdout.flush()
    bench = str(Path(program).with_name("mrirecon_bench"))
    os.spawnve(
        os.P_WAIT,
        bench,
        [bench, "--benchmark_filter=cpu/reading/file"],
        os.environ | {"SCAN": str(folder / "scan.dat")},
    )

    def by_peer() -> None:
        scan = twixtools.read_twix(
            str(folder / "scan.dat"), parse_geometry=False, keep_syncdata=False, parse_pmu=False, verbose=False
        )
        for block in scan[-1]["mdb"]:
            assert block.data is not None

    print(f"twixtools reads it in {seconds_of(by_peer):.2f} s")


def write_sequence(path: Path, blocks: int) -> None:
    """A 3D gradient echo of five blocks to a line. PyPulseq writes one partition, and the rest is the same text."""
    sequence = pp.Sequence()
    sequence.set_definition("FOV", [0.256] * 3)
    read = pp.make_trapezoid("x", flat_area=1000, flat_time=2.56e-3)
    for step in range(-160, 160):
        sequence.add_block(pp.make_block_pulse(0.2, duration=2e-4, use="excitation"))
        sequence.add_block(pp.make_trapezoid("x", area=-read.area / 2, duration=2e-3))
        sequence.add_block(*(pp.make_trapezoid(axis, area=step / 0.256, duration=2e-3) for axis in "yz"))
        sequence.add_block(read, pp.make_adc(256, duration=read.flat_time, delay=read.rise_time))
        sequence.add_block(pp.make_delay(1e-3))
    sequence.write(str(path), create_signature=False)
    before, rest = path.read_text().split("[BLOCKS]\n")
    table, after = rest.split("\n\n", 1)
    rows = [row.split()[1:] for row in table.splitlines()]
    lines = []
    for number in range(blocks):
        row = rows[number % 1600]
        partition = rows[number // 1600 % 320 * 5 + number % 5]
        lines.append(" ".join([str(number + 1), *row[:4], partition[4], *row[5:]]))
    path.write_text(before + "[BLOCKS]\n" + "\n".join(lines) + "\n\n" + after)


def time_pulseq(program: str, folder: Path, blocks: int) -> None:
    write_sequence(folder / "long.seq", blocks)
    usage = measure([[program, "info", "long.seq"]], folder, 3)
    print(
        f"{blocks} blocks, read, traced and sorted: {usage.seconds:.2f} s, {usage.host_bytes / 1e6:.0f} MB", flush=True
    )
    sequence = pp.Sequence()
    reading = seconds_of(lambda: sequence.read(str(folder / "long.seq")))
    print(f"PyPulseq reads them in {reading:.1f} s, and traces them in {seconds_of(sequence.calculate_kspace):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("--repetitions", type=int, default=32, help="of the twix file; 0 leaves it out")
    parser.add_argument("--blocks", type=int, default=500_000, help="of the sequence; 0 leaves it out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.repetitions:
            time_twix(options.program, Path(name), options.repetitions)
        if options.blocks:
            time_pulseq(options.program, Path(name), options.blocks)


if __name__ == "__main__":
    main()
