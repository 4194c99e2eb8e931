"""An object in the patient, the samples that it gives, and the program that is to find it again."""

import json
import os
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

import ismrmrd
import nibabel
import numpy as np
from scipy.spatial.transform import Rotation

PROGRAM = str(Path(os.environ.get("MRIRECON", "build/bin/mrirecon")).resolve())
TILT = Rotation.from_euler("xyz", (20, -35, 70), degrees=True)
PHASE, READ, SLICE = TILT.as_matrix().T
AXES = np.array([READ, PHASE, SLICE])
CENTRE = np.array([21.0, -13.0, 34.0])


def density(lps_mm):
    """Smooth, complex and without any symmetry."""
    r = (lps_mm - CENTRE) @ AXES.T
    blobs = [((-25, 12, 0), 24, 1), ((38, -22, 6), 15, 0.8j + 0.5), ((12, 40, -9), 13, 0.7)]
    return sum(size * np.exp(-np.sum(((r - place) / width) ** 2, axis=-1)) for place, width, size in blobs)


def signal(k_per_m, matrix, fov_mm, centre=(0, 0, 0), coils=1, field=None):
    """[coil, sample] by the exact sum over a grid. `centre` is the grid's, in mm from CENTRE along AXES, and `field`
    is a function from such places to Hz, with the samples' times."""
    steps = [(np.arange(n) - n // 2) * size / n for n, size in zip(matrix, fov_mm, strict=True)]
    r = np.stack(np.meshgrid(*steps, indexing="ij"), axis=-1).reshape(-1, 3) + centre
    angles = 2 * np.pi * np.arange(coils)[:, None] / coils
    maps = (
        np.exp((r[:, 0] * np.cos(angles) + r[:, 1] * np.sin(angles)) * (1 + 0.6j) / 90)
        if coils > 1
        else np.ones((1, 1))
    )
    weights = density(CENTRE + r @ AXES) * maps / np.linalg.norm(maps, axis=0)
    turns = r @ np.transpose(k_per_m) / 1000 + (np.outer(field[0](r), field[1]) if field else 0)
    return weights @ np.exp(-2j * np.pi * turns)


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=(*shape, 2)) @ (1, 1j)


def read_mrd(path):
    """The header and the readouts."""
    with ismrmrd.Dataset(path, mode="r") as file:
        readouts = [file.read_acquisition(i) for i in range(file.number_of_acquisitions())]
        return ismrmrd.xsd.CreateFromDocument(file.read_xml_header()), readouts


def memory_cap(megabytes=256):
    """Arguments for a process that fails if it takes more memory."""
    if b"__asan_init" in Path(PROGRAM).read_bytes():
        # AddressSanitizer cannot start under the system's limit, so its own limit on each allocation stands in.
        return {"env": os.environ | {"ASAN_OPTIONS": f"max_allocation_size_mb={megabytes}:abort_on_error=1"}}
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))}


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def mrirecon(self, words, status=0, **more):
        done = subprocess.run(
            [PROGRAM, *words.split()], cwd=self.folder, capture_output=True, text=True, check=False, **more
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def refuses(self, words, cause):
        self.assertRegex(self.mrirecon(words + " -o refused.nii", 1), cause)
        self.assertFalse((self.folder / "refused.nii").exists())

    def image(self, words):
        self.said = self.mrirecon(f"{words} --device {os.environ.get('MRIRECON_DEVICE', 'cpu')} -o image.nii")
        self.sidecar = json.loads((self.folder / "image.json").read_text())
        file = nibabel.load(self.folder / "image.nii", mmap=False)
        return np.asanyarray(file.dataobj).reshape(*file.shape[:3], -1), file.affine

    def assert_shows_object(self, words, shape, limit=0.01, gains=1):
        """Judges each voxel by the place in the patient that the file gives it."""
        values, affine = self.image(words)
        self.assertEqual(values.shape, shape)
        voxels = np.moveaxis(np.indices(shape[:3]), 0, -1)
        truth = (
            density(nibabel.affines.apply_affine(affine, voxels) * (-1, -1, 1))[..., None] * np.ones(shape[3]) * gains
        )
        truth = truth if np.iscomplexobj(values) else np.abs(truth)
        scale = np.vdot(values, truth) / np.vdot(values, values)
        self.assertLess(np.linalg.norm(scale * values - truth) / np.linalg.norm(truth), limit)
        return values
