"""A scan as arrays, and the caller's own denoiser in a reconstruction."""

import mrirecon
import nibabel
import numpy as np
from support import InFolder, dense_fourier, error, need, noise

EXACT = {"lambda_": 0.01, "tolerance": 1e-6, "iterations": 200}


class Scans(InFolder):
    def test_the_encoding_is_the_model_of_the_arrays(self):
        for words in ("--matrix 20x18 --calibration 12", "--matrix 10x12x8 --trajectory radial"):
            batch = mrirecon.open(self.simulate(words))[0]
            x = noise(np.random.default_rng(1), *batch.shape)
            expected = (batch.coil_maps * x).reshape(4, -1) @ dense_fourier(batch.shape, batch.trajectory).T
            self.assertLess(error(batch.encoding(x), expected), 1e-3)
            self.assertLess(error(batch.encoding.normal(x), batch.encoding.adjoint(expected)), 1e-3)
            self.assertRaises(ValueError, batch.kspace.fill, 0)
            (self.folder / "scan.h5").unlink()

    def expect_images_of_sense(self, words, device="cpu", **options):
        path = self.simulate(f"--write-coil-maps --tilt 20 {words}")
        options |= {"coil_maps": self.folder / "scan_maps.nii", "device": device}
        expected = mrirecon.reconstruct(path, **options, **EXACT)
        scan = mrirecon.open(path, **options)
        batches = list(scan)
        images = [batch.encoding.solve(batch.kspace, **EXACT).x for batch in batches]
        self.assertLess(error(scan.images(images).data, expected.data), 1e-3)
        np.testing.assert_allclose(batches[0].affine[:, [0, 1, 3]], expected.affine[:, [0, 1, 3]], atol=1e-3)

        mrirecon.open(path, **options).write(
            self.folder / "own.nii", lambda batch: batch.encoding.solve(batch.kspace, **EXACT).x
        )
        written = nibabel.load(self.folder / "own.nii")
        self.assertLess(error(written.get_fdata().squeeze(), expected.data.squeeze()), 1e-3)
        np.testing.assert_allclose(written.affine, expected.affine, atol=1e-3)
        return batches

    def test_slices_and_repetitions_are_placed(self):
        batches = self.expect_images_of_sense("--slices 3 --repetitions 2")
        self.assertEqual(
            [(each.counter("slice"), each.counter("repetition")) for each in batches[1:3]], [(0, 1), (1, 0)]
        )
        self.assertAlmostEqual(batches[2].noise_variance * batches[2].scale ** 2 / (40 * 48 / 1000**2), 1, delta=0.1)

    def test_simultaneous_slices_are_one_batch(self):
        batches = self.expect_images_of_sense("--slices 4 --multiband 2 --acceleration 1 --caipi-shift 2")
        self.assertEqual([batch.shape for batch in batches], [(2, 48, 40)] * 2)

    def test_a_field_map_enters_the_encoding(self):
        self.expect_images_of_sense(
            "--trajectory spiral --off-resonance 50", field_map=self.folder / "scan_field.nii.gz"
        )

    def test_on_the_gpu(self):
        need("cupy", "cuda")
        self.expect_images_of_sense("--slices 2", "cuda")

    def test_wrong_images_leave_no_file(self):
        scan = mrirecon.open(self.simulate())
        self.assertRaisesRegex(ValueError, "shape", scan.write, self.folder / "own.nii", [np.ones((40, 48))])
        self.assertRaisesRegex(ValueError, "1 batches", scan.images, [])
        self.assertRaises(IndexError, scan.__getitem__, 1)
        self.assertFalse((self.folder / "own.nii").exists())
        self.assertRaisesRegex(
            mrirecon.Error, "solved by the caller", mrirecon.open, self.folder / "scan.h5", lambda_=1
        )

    def expect_own_denoiser(self, arrays, device):
        path = self.simulate("--slices 4 --acceleration 1 --write-coil-maps")
        options = {"coil_maps": self.folder / "scan_maps.nii", "device": device}
        seen = set()

        def halve(image, threshold):
            seen.add((type(image).__module__.split(".")[0], tuple(image.shape), threshold > 0))
            return image / 2

        result = mrirecon.reconstruct(path, regularizer=halve, arrays=arrays, **options)
        self.assertEqual(seen, {(arrays, (48, 40), True)})
        self.assertEqual(result.report["choices"]["regularizer"], "denoiser")
        # With a step s the fixed point is s / (1 + s) of the image, and the step is just under 1.
        self.assertLess(error(result.data, 0.488 * mrirecon.reconstruct(path, lambda_=0, **options).data), 0.02)
        self.assertRaises(ZeroDivisionError, mrirecon.reconstruct, path, regularizer=lambda x, t: 1 / 0, **options)

    def test_an_own_denoiser(self):
        with self.assertWarns(mrirecon.ReconstructionWarning):
            self.expect_own_denoiser("numpy", "cpu")

    def test_an_own_denoiser_on_the_gpu(self):
        need("torch", "cuda")
        with self.assertWarns(mrirecon.ReconstructionWarning):
            self.expect_own_denoiser("torch", "cuda")
