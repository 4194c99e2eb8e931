"""Runs ranks of a program that was built with ThreadSanitizer. The first takes in the others' images as it solves."""

import array
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ.get("MRIRECON", "build-races/bin/mrirecon")).resolve()
MPIRUN = (
    "timeout 300 mpirun --quiet --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader"
)


@unittest.skipUnless((PROGRAM.parent / "../lib/libmrirecon_mpi.so").exists(), "this build has no MPI")
class Ranks(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.mrirecon("simulate --matrix 32 --coils 4 --slices 3 --repetitions 8 -o scan.mrd")

    def mrirecon(self, words, launcher="", status=0):
        done = subprocess.run(
            [*launcher.split(), PROGRAM, *words.split()],
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self.folder)},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertNotIn("ThreadSanitizer", done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def test_images_come_from_every_rank(self):
        self.mrirecon("scan.mrd --iterations 2 -o image.cfl --report run.json", f"{MPIRUN} -n 3")
        values = array.array("f", (self.folder / "image.cfl").read_bytes())
        size = 2 * 32 * 32
        self.assertEqual([any(values[i : i + size]) for i in range(0, len(values), size)], 3 * 8 * [True])

    def test_slices_are_worked_on_side_by_side(self):
        self.mrirecon("scan.mrd --iterations 2 --threads 3 -o image.cfl --report run.json", "env OMP_THREAD_LIMIT=1")
        self.assertRegex((self.folder / "run.json").read_text(), r'"slices_at_once": 3')

    def test_a_helper_fails(self):
        scan = self.folder / "scan.mrd"
        # The stream ends with a sample, which becomes not a number, and the two bytes of its close.
        stream = scan.read_bytes()
        scan.write_bytes(stream[:-6] + b"\xff" * 4 + stream[-2:])
        said = self.mrirecon("scan.mrd --iterations 2 -o image.nii", f"{MPIRUN} -n 3", status=1)
        self.assertRegex(said, "rank 2: .*not finite")
