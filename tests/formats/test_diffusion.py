"""Other programs find the true fibres in what mrirecon writes."""

import subprocess

import nibabel
import numpy as np
from dipy.core.gradients import gradient_table
from dipy.reconst.dti import TensorModel
from world import Case

FIBRES_RAS = np.array([-0.6, -0.64, 0.48])
SCAN = "--trajectory epi --matrix 32x36 --coils 12 --acceleration 1 --slices 4 --multiband 2 --directions 8 --snr 300"


def directions_in_the_patient(path):
    """FSL's directions lie along the array's axes, with the first negated where those are right-handed."""
    axes = nibabel.load(path.with_suffix(".nii")).affine[:3, :3]
    axes = axes / np.linalg.norm(axes, axis=0)
    return axes * (-np.sign(np.linalg.det(axes)), 1, 1), np.loadtxt(path.with_suffix(".bvec"))


class Diffusion(Case):
    def setUp(self):
        super().setUp()
        self.mrirecon(f"simulate {SCAN} --tilt 35 --device cpu -o scan.h5")
        self.values, _ = self.image("scan.h5")
        self.b_values = np.loadtxt(self.folder / "image.bval")

    def test_dipy_finds_the_fibres_of_an_oblique_scan_and_the_same_maps(self):
        self.assertEqual(self.sidecar["MultibandAccelerationFactor"], 2)
        axes, directions = directions_in_the_patient(self.folder / "image")
        fibres = np.abs(nibabel.load(self.folder / "scan_truth.nii.gz").get_fdata() - 0.72) < 1e-3
        fit = TensorModel(gradient_table(self.b_values, bvecs=directions.T)).fit(self.values[fibres])
        degrees = np.degrees(np.arccos(np.abs(fit.evecs[..., 0] @ axes.T @ FIBRES_RAS)))
        self.assertLess(np.median(degrees), 2)

        self.image("scan.h5 --pipeline adc")
        self.assertEqual(self.sidecar["Units"], "um^2/ms")
        for name, theirs in (("md", 1000 * fit.md), ("fa", fit.fa)):
            ours = nibabel.load(self.folder / f"image_{name}.nii").get_fdata()[fibres]
            np.testing.assert_allclose(ours, theirs, atol=0.005)

    def test_dcm2niix_makes_the_same_table_from_dicom(self):
        self.mrirecon("scan.h5 --device cpu -o dicom/")
        subprocess.run(
            ["dcm2niix", "-f", "theirs", "-o", ".", "dicom"], cwd=self.folder, check=True, capture_output=True
        )
        np.testing.assert_allclose(np.loadtxt(self.folder / "theirs.bval"), self.b_values)
        ours, theirs = (np.matmul(*directions_in_the_patient(self.folder / name)) for name in ("image", "theirs"))
        np.testing.assert_allclose(np.abs(np.sum(ours * theirs, axis=0))[1:], 1, atol=1e-5)
