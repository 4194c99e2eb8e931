"""Starts a server on a free loopback port, and talks to it through the ismrmrd package."""

import contextlib
import io
import json
import os
import re
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import ismrmrd
import numpy as np

PROGRAM = str(Path(os.environ.get("MRIRECON", "build/bin/mrirecon")).resolve())
CLOSE = struct.pack("<H", 4)


def text(kind, value):
    return struct.pack("<HI", kind, len(value.encode())) + value.encode()


def config(name):
    return struct.pack("<H1024s", 1, name.encode())


def packed(readout):
    stream = io.BytesIO()
    readout.serialize_into(stream.write)
    return struct.pack("<H", 1008) + stream.getvalue()


def messages(read):
    """Yields texts, readouts and images, up to the close."""
    while (kind := struct.unpack("<H", read(2))[0]) != 4:
        if kind in (3, 5):
            yield read(struct.unpack("<I", read(4))[0]).decode()
        elif kind == 7:
            yield read(struct.unpack("<QQ", read(16))[1]).decode()
        else:
            yield {1008: ismrmrd.Acquisition, 1022: ismrmrd.Image}[kind].deserialize_from(read)


def key(image):
    return (image.image_series_index, image.set, image.repetition, image.phase, image.contrast, image.slice)


def error(image, reference):
    return np.linalg.norm(image - reference) / np.linalg.norm(reference)


class Scan:
    def __init__(self, path):
        self.path = path
        with open(path, "rb") as file:
            self.xml, *self.readouts = messages(file.read)

    def stream(self, name="auto", readouts=None, sections="", **parameters):
        """All but the close message."""
        xml = self.xml.replace("<acquisitionSystemInformation>", sections + "<acquisitionSystemInformation>")
        extra = text(5, json.dumps({"parameters": parameters}) + "\0") if parameters else b""
        chosen = self.readouts if readouts is None else readouts
        return config(name) + text(3, xml + "\0") + extra + b"".join(map(packed, chosen))


class Reply:
    def __init__(self, received):
        self.text = "\n".join(each for each in received if isinstance(each, str))
        self.sent = [each for each in received if not isinstance(each, str)]
        self.images = {key(image): image for image in self.sent}


class Server:
    def __init__(self, folder, *options):
        self.log = tempfile.NamedTemporaryFile(dir=folder)  # noqa: SIM115
        device = os.environ.get("MRIRECON_DEVICE", "cpu")
        self.process = subprocess.Popen(
            [PROGRAM, "serve", "--port", "0", "--device", device, *options], cwd=folder, stderr=self.log
        )
        while not (found := re.search(r"listening on 127.0.0.1 port (\d+)", self.said())):
            assert self.process.poll() is None, self.said()
            time.sleep(0.02)
        self.port = int(found[1])

    def said(self):
        return Path(self.log.name).read_text()

    @contextlib.contextmanager
    def connect(self):
        """Gives the socket, and what comes back over it."""
        with socket.create_connection(("127.0.0.1", self.port), timeout=120) as link, link.makefile("rb") as file:
            yield link, messages(file.read)

    def ask(self, stream):
        with self.connect() as (link, received):
            link.sendall(stream + CLOSE)
            return Reply(list(received))

    def stop(self):
        self.process.terminate()
        assert self.process.wait(timeout=120) == 0, self.said()


class ServerCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def mrirecon(self, words, status=0):
        done = subprocess.run(
            [PROGRAM, *words.split()], cwd=self.folder, stderr=subprocess.PIPE, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def serve(self, *options):
        server = Server(self.folder, *options)
        self.addCleanup(server.log.close)
        self.addCleanup(server.stop)
        return server

    def simulate(self, options="", name="scan"):
        matrix = "" if "--matrix" in options else "--matrix 32x36"
        self.mrirecon(f"simulate {matrix} --coils 4 --device cpu {options} -o {name}.mrd")
        return Scan(self.folder / f"{name}.mrd")

    def load(self, name):
        with open(self.folder / name, "rb") as file:
            return Reply(list(messages(file.read))).images

    def command_line(self, scan, options=""):
        self.mrirecon(f"{scan.path} --device cpu {options} -o expected.mrd")
        return self.load("expected.mrd")

    def assert_same(self, reply, expected, limit=1e-4):
        self.assertEqual(sorted(reply.images), sorted(expected), reply.text)
        for name, image in expected.items():
            self.assertLess(error(reply.images[name].data, image.data), limit, name)
            for field in ("position", "read_dir", "phase_dir", "slice_dir", "field_of_view"):
                self.assertEqual(list(getattr(reply.images[name], field)), list(getattr(image, field)))
