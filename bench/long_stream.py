#!/usr/bin/env python3
"""On loopback: streams volumes of the multiband workload to the server, unpaced, and gives its pace and its memory."""

import argparse
import contextlib
import re
import socket
import struct
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from server import resident_mib

READOUT, IMAGE, CLOSE = 1008, 1022, 4
#: The bytes of a readout's header, and where its flags, sizes and repetition counter lie in its message.
HEADER_BYTES, FLAGS_AT, SIZES_AT, REPETITION_AT = 340, 4, 36, 256
NOISE_OR_REFERENCE = 3 << 18


def split(stream: bytes) -> tuple[bytes, bytes, list[int]]:
    """What comes before the first volume, that volume, and where its readouts begin."""
    at = 6 + struct.unpack_from("<I", stream, 2)[0]
    starts = []
    while struct.unpack_from("<H", stream, at)[0] == READOUT:
        if not struct.unpack_from("<Q", stream, at + FLAGS_AT)[0] & NOISE_OR_REFERENCE:
            starts.append(at)
        samples, _, channels = struct.unpack_from("<3H", stream, at + SIZES_AT)
        at += 2 + HEADER_BYTES + 8 * samples * channels
    return stream[: starts[0]], stream[starts[0] : at], [start - starts[0] for start in starts]


def send(link: socket.socket, stream: bytes, volumes: int) -> None:
    opening, first, starts = split(stream)
    link.sendall(struct.pack("<H1024s", 1, b"auto") + opening)
    volume = np.frombuffer(bytearray(first), np.uint8)
    counters = np.array(starts) + REPETITION_AT
    for repetition in range(volumes):
        volume[counters], volume[counters + 1] = repetition % 256, repetition // 256
        link.sendall(volume.data)
    link.sendall(struct.pack("<H", CLOSE))


def receive(link: socket.socket, slices: int, volumes: int, server: int) -> int:
    """Prints the pace of each sixth of the volumes, and returns the number of images."""
    step = max(volumes // 6, 1)
    last, images = time.perf_counter(), 0
    with link.makefile("rb", buffering=1 << 20) as file:
        while (kind := struct.unpack("<H", file.read(2))[0]) != CLOSE:
            if kind != IMAGE:
                print(file.read(struct.unpack("<I", file.read(4))[0]).decode())
                continue
            x, y, z = struct.unpack_from("<3H", file.read(198), 16)
            file.read(struct.unpack("<Q", file.read(8))[0] + 4 * x * y * z)
            images += 1
            if images % (slices * step) == 0:
                before, last = last, time.perf_counter()
                pace = f"the last {step} in {1000 * (last - before) / step:.0f} ms each"
                print(f"{images // slices} volumes, {pace}: {resident_mib(server):.0f} MiB", flush=True)
    return images


def measure(link: socket.socket, stream: bytes, slices: int, volumes: int, server: int) -> None:
    start, start_cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(send, link, stream, volumes)
        try:
            images = receive(link, slices, volumes, server)
        finally:
            # This frees the sender if the server has stopped reading.
            with contextlib.suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)
    if images != slices * volumes:
        raise SystemExit(f"The server sent {images} of {slices * volumes} images.")
    pace_ms = 1000 * (time.perf_counter() - start) / volumes
    client_ms = 1000 * (time.process_time() - start_cpu) / volumes
    print(f"In all {pace_ms:.0f} ms a volume. This client took {client_ms:.0f} ms of a processor for each.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mrirecon", type=lambda path: Path(path).absolute())
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--volumes", type=int, default=1200)
    parser.add_argument("--slices", type=int, default=72)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        words = f"simulate -q --workload multiband --slices {options.slices} --repetitions 1 -o one.mrd"
        subprocess.run([options.mrirecon, *words.split(), "--device", options.device], cwd=name, check=True)
        stream = Path(name, "one.mrd").read_bytes()
    command = [options.mrirecon, "serve", "-q", "--port", "0", "--device", options.device]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr is not None
        try:
            port = int(re.findall(r"port (\d+)", server.stderr.readline())[0])
            with socket.create_connection(("127.0.0.1", port)) as link:
                measure(link, stream, options.slices, options.volumes, server.pid)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
