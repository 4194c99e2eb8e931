"""The examples of own methods, as a user runs them."""

import re
import subprocess
import sys
from pathlib import Path

import mrirecon
import nibabel
from support import InFolder, error, need

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Examples(InFolder):
    def figures(self, name):
        said = subprocess.run([sys.executable, EXAMPLES / name], cwd=self.folder, check=True, stdout=subprocess.PIPE)
        return [float(figure) for figure in re.findall(rb"\d+\.\d+", said.stdout)]

    def test_a_denoiser_beats_sense(self):
        need("skimage")
        self.command("simulate --matrix 64 --acceleration 3 --snr 20 --texture -o scan.h5")
        self.figures("plug_and_play.py")
        truth, denoised = (
            nibabel.load(self.folder / name).get_fdata() for name in ("scan_truth.nii.gz", "denoised.nii")
        )
        sense = mrirecon.reconstruct(self.folder / "scan.h5").data
        self.assertLess(error(denoised.squeeze(), truth.squeeze()), 0.9 * error(sense.squeeze(), truth.squeeze()))

    def test_modelled_motion_is_undone(self):
        self.simulate("--trajectory radial --matrix 48 --readouts 60")
        ignored, modelled = self.figures("custom_model.py")
        self.assertLess(modelled, 0.1 * ignored)
        self.assertTrue((self.folder / "corrected.nii").exists())

    def test_ct_has_the_projections_of_scikit_image(self):
        need("skimage")
        projections, back_projection, variation = self.figures("ct.py")
        self.assertLess(projections, 0.02)
        self.assertLess(variation, 0.5 * back_projection)

    def test_the_network_learns_and_beats_sense_on_other_scans(self):
        need("torch")
        *losses, first, first_sense, second, second_sense = self.figures("unrolled.py")
        self.assertLess(losses[-1], 0.7 * losses[0])
        self.assertLess(first, first_sense)
        self.assertLess(second, second_sense)
