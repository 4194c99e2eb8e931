import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM = str(Path(os.environ.get("MRIRECON", "build/bin/mrirecon")).resolve())


def error(values, reference):
    assert np.shape(values) == np.shape(reference), (np.shape(values), np.shape(reference))
    return np.linalg.norm(np.asarray(values) - reference) / np.linalg.norm(reference)


def noise(random, *shape):
    return (random.normal(size=shape) + 1j * random.normal(size=shape)).astype(np.complex64)


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def command(self, words):
        subprocess.run([PROGRAM, *words.split(), "-q"], cwd=self.folder, check=True)

    def simulate(self, words=""):
        self.command(
            f"simulate --coils 4 --snr 1000 -o scan.h5 {'' if '--matrix' in words else '--matrix 40x48'} {words}"
        )
        return self.folder / "scan.h5"
