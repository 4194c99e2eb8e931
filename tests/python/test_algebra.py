"""Operators made from others and from Python's functions, against dense matrices in double precision."""

import gc
import unittest

import mrirecon
import numpy as np
from support import dense_fourier, error, need, noise, to_numpy

SHAPE = (9, 14)


def shrink(x, threshold):
    return x * (1 - threshold / (abs(x) + 1e-30)).clip(0)


class Algebra(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(3)
        self.k = self.random.uniform(-0.5, 0.5, (211, 2))
        self.maps, self.factors = noise(self.random, 3, *SHAPE), noise(self.random, *SHAPE)
        self.weights = self.random.uniform(0.5, 1.5, 211)
        self.dense = np.vstack([dense_fourier(SHAPE, self.k) * each.ravel() for each in self.maps])

    def expect_matrix(self, operator, matrix, weights=1):
        x, y = noise(self.random, 2, *operator.input_shape), noise(self.random, 2, *operator.output_shape)
        back = matrix.conj().T * weights
        for got, dense, operand in (
            (operator @ x, matrix, x),
            (operator.H(y), back, y),
            (operator.conjugate_transpose(y), matrix.conj().T, y),
            (operator.normal(x), back @ matrix, x),
            ((operator.H @ operator) @ x, back @ matrix, x),
        ):
            self.assertLess(error(got.reshape(2, -1), operand.reshape(2, -1) @ dense.T), 1e-3)

    def test_products_sums_multiples_and_stacks(self):
        model = mrirecon.encoding(SHAPE, self.k, weights=self.weights) @ mrirecon.coil_maps(self.maps)
        self.assertEqual(model.output_shape, (3, 211))
        weights = np.tile(self.weights, 3)
        self.expect_matrix(model, self.dense, weights)
        fft, diagonal = mrirecon.fft(SHAPE), mrirecon.diagonal(self.factors)
        dense_fft = np.kron(np.fft.fft(np.eye(9)), np.fft.fft(np.eye(14)))
        mixed = np.float32(0.1) * fft.H - (2 + 1j) * diagonal + mrirecon.identity(SHAPE)
        dense_mixed = 0.1 * dense_fft.conj().T - (2 + 1j) * np.diag(self.factors.ravel()) + np.eye(126)
        self.expect_matrix(mixed, dense_mixed)
        self.expect_matrix(model @ mixed, self.dense @ dense_mixed, weights)
        self.expect_matrix(
            fft @ mrirecon.coil_maps(self.maps), np.vstack([dense_fft * each.ravel() for each in self.maps])
        )
        self.expect_matrix(
            mrirecon.stack([model, 3 * fft]), np.vstack([self.dense, 3 * dense_fft]), np.r_[weights, np.ones(126)]
        )
        self.assertRaisesRegex(mrirecon.Error, "weights", lambda: model + model)
        self.assertRaisesRegex(ValueError, "must end in", lambda: model @ model)
        self.assertRaisesRegex(TypeError, "plain number", lambda: model * self.factors)

    def test_own_functions_outlive_their_names_and_raise_through_solves(self):
        model = mrirecon.encoding(SHAPE, self.k, coil_maps=self.maps) @ mrirecon.function_operator(
            SHAPE, SHAPE, lambda x: np.roll(x, 2, 1), lambda x: np.roll(x, -2, 1)
        )
        gc.collect()
        self.expect_matrix(model, np.roll(self.dense.reshape(-1, *SHAPE), -2, 2).reshape(-1, 126))
        failing = mrirecon.function_operator(SHAPE, SHAPE, lambda x: 1 / 0, lambda x: x[0])
        self.assertRaises(ZeroDivisionError, failing.solve_normal, self.factors)
        self.assertRaisesRegex(ValueError, "must return the shape", failing.adjoint, self.factors)

    def test_scipy_solves_with_it(self):
        linalg = need("scipy.sparse.linalg")
        model = mrirecon.encoding(SHAPE, self.k, coil_maps=self.maps, weights=self.weights)
        found = linalg.lsqr(model.to_scipy(), self.dense @ self.factors.ravel())[0]
        self.assertLess(error(found, self.factors.ravel()), 2e-3)

    def test_regularisers_by_name(self):
        data = noise(self.random, 2, *SHAPE)
        steps = [np.diff(np.eye(126).reshape(126, *SHAPE), axis=axis).reshape(126, -1) for axis in (1, 2)]
        laplacian = sum(step @ step.T for step in steps)
        solved = mrirecon.identity(SHAPE).solve(data, regularizer="smooth", lambda_=0.7, tolerance=1e-6).x
        expected = np.linalg.solve(np.eye(126) + 0.7 * laplacian, data.reshape(2, -1).T).T
        self.assertLess(error(solved.reshape(2, -1), expected), 1e-4)
        flat = mrirecon.identity(SHAPE).solve(data[0] + 5, regularizer="tv", lambda_=30, tolerance=0).x
        self.assertLess(error(flat, np.full(SHAPE, data[0].mean() + 5)), 0.01)

    def expect_lasso(self, convert, device, **options):
        seen = set()

        def own(x, threshold):
            seen.add((type(x).__module__.split(".")[0], tuple(x.shape)))
            return shrink(x, threshold)

        model = 2 * mrirecon.fft(SHAPE, device=device)
        data = convert(2 * np.fft.fft2(self.factors).astype(np.complex64))
        solved = model.solve(data, regularizer=own, lambda_=4 * 126 * 0.6, tolerance=1e-6, **options).x
        self.assertLess(error(to_numpy(solved), shrink(self.factors, 0.6)), 1e-4)
        return seen

    def test_an_own_proximal_map_solves_a_lasso(self):
        self.assertEqual(self.expect_lasso(np.asarray, "cpu"), {("numpy", SHAPE)})

    def test_own_functions_on_the_gpu(self):
        cupy, torch = need("cupy", "cuda"), need("torch", "cuda")
        self.assertEqual(self.expect_lasso(cupy.asarray, "cuda"), {("cupy", SHAPE)})
        self.assertEqual(self.expect_lasso(cupy.asarray, "cuda", arrays="numpy"), {("numpy", SHAPE)})
        with torch.cuda.stream(torch.cuda.Stream()):
            self.assertEqual(self.expect_lasso(lambda x: torch.tensor(x).cuda(), "cuda"), {("torch", SHAPE)})
        shift = mrirecon.function_operator(
            SHAPE, SHAPE, lambda x: cupy.roll(x, 2, 1), lambda x: cupy.roll(x, -2, 1), arrays="cupy"
        )
        model = mrirecon.encoding(SHAPE, self.k, device="cuda") @ mrirecon.coil_maps(cupy.asarray(self.maps)) @ shift
        self.expect_matrix(model, np.roll(self.dense.reshape(-1, *SHAPE), -2, 2).reshape(-1, 126))
