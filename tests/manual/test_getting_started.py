"""Runs the commands of the walk-through as they are printed."""

import json
import os
import re
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pydicom
from pulseq_scans import PulseqCase, gradient_echo
from twix_scans import FOV, MATRIX, SECRET, STUDY, lines_of
from twix_writer import Measurement, protocol, write_twix
from world import PROGRAM

PAGE = Path(__file__).parents[2] / "docs/getting-started.md"


class WalkThrough(PulseqCase):
    def test_every_command_works_without_a_warning(self):
        self.acquire(gradient_echo())
        (self.folder / "scan.dat").rename(self.folder / "pulseq.dat")
        (self.folder / "scan.seq").rename(self.folder / "gre.seq")
        yaps = protocol(MATRIX, FOV)
        write_twix(self.folder / "meas.dat", [Measurement(yaps, STUDY, lines_of())])
        script = "\n".join(re.findall(r"(?s)```sh\n(.*?)```", PAGE.read_text()))
        path = {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-ec", script], cwd=self.folder, env=os.environ | path, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("warning", done.stderr)

        self.assertLess(float(re.search(r"^error +([\d.]+)%", done.stdout, re.MULTILINE)[1]), 6)
        self.assert_shows_object("meas.dat", (28, 25, 1, 1))
        self.assert_shows_object("pulseq.dat", (24, 24, 1, 1))
        self.assertEqual(np.loadtxt(self.folder / "study/sub-01/dwi/sub-01_dwi.bvec").shape, (3, 7))
        self.assertEqual(nibabel.load(self.folder / "adc_fa.nii.gz").shape[:2], (64, 64))
        self.assertEqual(json.loads((self.folder / "study/sub-01/anat/sub-01_T1w.json").read_text())["EchoTime"], 0.004)
        names = [pydicom.dcmread(next((self.folder / each).iterdir())).PatientID for each in ("dicom", "shared")]
        self.assertEqual([name == SECRET for name in names], [True, False])
