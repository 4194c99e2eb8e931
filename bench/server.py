#!/usr/bin/env python3
"""On loopback: the server's memory over 500 scans from 8 clients, and its real-time latency and frame rate."""

import argparse
import re
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def resident_mib(process: int) -> float:
    return float(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def measure(program: str, folder: Path, port: int, server: int, options: argparse.Namespace) -> None:
    def run(words: str) -> str:
        return subprocess.run(
            [program, *words.split()], cwd=folder, check=True, stderr=subprocess.PIPE, text=True
        ).stderr

    def client(number: int) -> None:
        with socket.create_connection(("127.0.0.1", port)) as vanishing:
            vanishing.sendall(stream[: 997 * number % len(stream)] + bytes(number % 3 * [255, 1]))
        run(f"send -q small.mrd --port {port} -o {number % 50}.mrd")

    run("simulate --matrix 64 -o small.mrd")
    stream = (folder / "small.mrd").read_bytes()
    with ThreadPoolExecutor(8) as pool:
        for first in range(0, options.scans, 100):
            list(pool.map(client, range(first, first + 100)))
            print(f"after {first + 100} scans: {resident_mib(server):.0f} MiB resident", flush=True)
    if options.frames == 0:
        return
    run(f"simulate --workload realtime --repetitions {options.frames} --device {options.device} -o live.mrd")
    for name, pace in (("paced", options.readout_ms), ("flat out", 0))[options.unpaced :]:
        said = run(f"send live.mrd --port {port} --config realtime --readout-ms {pace} -o frames.mrd")
        print(f"realtime, {name}:", re.findall(r"\d+ images in .*", said)[0], flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mrirecon", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--scans", type=int, default=500)
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--readout-ms", type=float, default=2.5, help="the pace of the spokes")
    parser.add_argument("--unpaced", action="store_true", help="leave out the paced run")
    options = parser.parse_args()
    program = str(options.mrirecon.resolve())
    with tempfile.TemporaryDirectory() as name, open(Path(name) / "log", "w+") as log:
        server = subprocess.Popen(
            [program, "serve", "-q", "--port", "0", "--device", options.device], stderr=subprocess.PIPE, text=True
        )
        assert server.stderr is not None
        try:
            port = int(re.findall(r"port (\d+)", server.stderr.readline())[0])
            ThreadPoolExecutor(1).submit(log.writelines, server.stderr)
            measure(program, Path(name), port, server.pid, options)
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
