import importlib
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import mrirecon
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


def need(package, device="cpu"):
    """The package, or else the test is skipped. MRIRECON_REQUIRE_GPU and MRIRECON_REQUIRE_TORCH forbid some of that."""
    try:
        mrirecon.fft((1,), device=device)
        return importlib.import_module(package)
    except (ImportError, mrirecon.Error) as reason:
        on_gpu = "MRIRECON_REQUIRE_GPU" in os.environ and package in ("torch", "cupy")
        if on_gpu or ("MRIRECON_REQUIRE_TORCH" in os.environ and device == "cpu"):
            raise
        raise unittest.SkipTest(str(reason)) from None


def dense_fourier(shape, k):
    """[sample, voxel], in double precision."""
    places = np.indices(shape).reshape(len(shape), -1).T - np.array(shape) // 2
    return np.exp(-2j * np.pi * k @ places.T)


def to_numpy(array):
    if hasattr(array, "detach"):
        return np.from_dlpack(array.detach().resolve_conj().cpu())
    return array.get() if hasattr(array, "get") else array
