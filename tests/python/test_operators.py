import unittest

import mrirecon
import numpy as np
import scipy.signal
import scipy.sparse
from support import error, noise


class Foreign:
    """An array of another package, which offers DLPack alone."""

    def __init__(self, array):
        self.array, self.shape = array, array.shape

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Operators(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(5)

    def test_each_column_of_the_trajectory_goes_with_that_axis(self):
        for shape in ((11,), (9, 14), (5, 8, 7)):
            k = self.random.uniform(-0.5, 0.5, (6, 21, len(shape)))
            maps, x, y = noise(self.random, 3, *shape), noise(self.random, 2, *shape), noise(self.random, 3, 6, 21)
            field, times = self.random.uniform(-90, 200, shape), self.random.uniform(0, 0.01, (6, 21))
            places = np.indices(shape).reshape(len(shape), -1) - np.array(shape)[:, None] // 2
            phases = k.reshape(-1, len(shape)) @ places + np.outer(times, field)
            matrix = (np.exp(-2j * np.pi * phases) * maps.reshape(3, 1, -1)).reshape(y.size, -1)
            model = mrirecon.encoding(shape, k, coil_maps=maps, field_hz=field, times_s=times, accuracy=1e-4)
            samples = x.reshape(2, -1) @ matrix.T
            self.assertLess(error(model.forward(x), samples.reshape(2, 3, 6, 21)), 2e-4)
            self.assertLess(error(model.adjoint(y), (y.ravel() @ matrix.conj()).reshape(shape)), 2e-4)
            self.assertLess(error(model.normal(x), (samples @ matrix.conj()).reshape(x.shape)), 4e-4)
            gram = matrix.conj().T @ matrix + 500 * np.eye(x[0].size)
            solved = model.solve(y, lambda_=500, tolerance=1e-5).x
            self.assertLess(error(solved.ravel(), np.linalg.solve(gram, y.ravel() @ matrix.conj())), 1e-3)
            self.assertEqual(mrirecon.density_weights(shape, k).shape, (6, 21))

    def test_primitives_agree_with_numpy_and_scipy(self):
        x, kernel = noise(self.random, 6, 7, 10), noise(self.random, 3, 4, 2)
        self.assertLess(error(mrirecon.fft(x.shape).forward(x), np.fft.fftn(x.astype(complex))), 1e-6)
        full = scipy.signal.convolve(x.astype(complex), kernel)
        self.assertLess(error(mrirecon.convolution(x.shape, kernel).forward(x), full[1:7, 2:9, 1:11]), 1e-6)
        matrix = scipy.sparse.random(13, 10, 0.3, random_state=1)
        self.assertLess(error(mrirecon.sparse_matrix(matrix).forward(x), x @ matrix.toarray().T), 1e-6)
        points = self.random.integers(-20, 100, (50, 9, 3)) + 0.5
        for weights in (None, self.random.uniform(size=(50, 9)).astype(np.float32)):
            flat = None if weights is None else weights.ravel()
            expected, _ = np.histogramdd(points.reshape(-1, 3), (2, 3, 5), ((0, 40), (0, 90), (-10, 70)), weights=flat)
            ours = mrirecon.histogram(points, (2, 3, 5), (0, 0, -10), (40, 90, 70), weights=weights)
            np.testing.assert_allclose(ours, expected, rtol=1e-6)

    def test_any_host_array_serves_and_out_is_filled_in_place(self):
        x = noise(self.random, 5, 8)
        transform, expected = mrirecon.fft((5, 8)), np.fft.fft2(x)
        frozen = x.copy()
        frozen.flags.writeable = False
        for given in (np.asfortranarray(x), x.astype(complex), x.tolist(), frozen, Foreign(x)):
            self.assertLess(error(transform.forward(given), expected), 1e-6)
        for wrap in (lambda array: array, Foreign):
            out = np.zeros_like(x)
            transform.forward(x, out=wrap(out))
            self.assertLess(error(out, expected), 1e-6)
        for unfit in (np.zeros((5, 8), complex), np.zeros((5, 8), np.complex64, "F"), frozen, x.tolist()):
            self.assertRaisesRegex(TypeError, "`out`", transform.forward, x, out=unfit)

    def test_shapes_that_only_have_the_right_size_are_refused(self):
        k = self.random.uniform(-0.5, 0.5, (30, 2))
        self.assertRaisesRegex(ValueError, "must end in", mrirecon.fft((5, 8)).forward, np.zeros((8, 5)))
        self.assertRaisesRegex(ValueError, "trajectory", mrirecon.encoding, (5, 8), k.T)
        self.assertRaisesRegex(ValueError, "coil axis", mrirecon.encoding, (5, 8), k, coil_maps=np.ones((5, 8, 2)))
        self.assertRaisesRegex(ValueError, "together", mrirecon.encoding, (5, 8), k, field_hz=np.ones((5, 8)))
        self.assertRaisesRegex(mrirecon.Error, "cycles per voxel", mrirecon.encoding, (5, 8), 8 * k)
        self.assertRaises(TypeError, mrirecon.sparse_matrix, 1j * scipy.sparse.eye(3))
