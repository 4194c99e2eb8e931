"""PyTorch's gradients, against those of a dense model in double precision."""

import unittest

import mrirecon
import numpy as np
from support import dense_fourier, error, need, noise, to_numpy

SHAPE = (7, 10)


class Gradients(unittest.TestCase):
    def expect_gradients(self, device):
        torch = need("torch", device)
        random = np.random.default_rng(5)
        k, maps = random.uniform(-0.5, 0.5, (93, 2)), noise(random, 2, *SHAPE)
        weights = random.uniform(0.5, 1.5, 93) / 93
        model = mrirecon.encoding(SHAPE, k, coil_maps=maps, weights=weights, accuracy=1e-5, device=device)
        matrix = torch.tensor(np.vstack([dense_fourier(SHAPE, k) * each.ravel() for each in maps]))
        back = matrix.conj().T * torch.tensor(np.tile(weights, 2))
        images, samples = noise(random, 3, *SHAPE), noise(random, 3, 2, 93)

        def inverse(strength):
            return torch.linalg.inv(back @ matrix + strength * torch.eye(70))

        for ours, dense, operand in (
            (lambda x, s: model(x) * s, lambda s: matrix * s, images),
            (lambda y, s: model.adjoint(y) * s, lambda s: back * s, samples),
            (lambda x, s: model.normal(x.conj().conj()) * s, lambda s: back @ matrix * s, images),
            (lambda y, s: model.solve(y, lambda_=s, tolerance=1e-6).x, lambda s: inverse(s) @ back, samples),
            (lambda x, s: model.solve_normal(x, lambda_=s, tolerance=1e-6).x, inverse, images),
        ):
            found = []
            for is_ours in (True, False):
                place, kind = (device, torch.complex64) if is_ours else ("cpu", torch.complex128)
                x = torch.tensor(operand, device=place, dtype=kind, requires_grad=True)
                strength = torch.tensor(0.3, requires_grad=True)
                result = ours(x, strength).reshape(3, -1) if is_ours else x.reshape(3, -1) @ dense(strength).T
                ((result - 0.5j).abs() ** 3).sum().backward()
                found.append((to_numpy(x.grad), strength.grad.item()))
            self.assertLess(error(found[0][0], found[1][0]), 1e-3)
            self.assertAlmostEqual(found[0][1] / found[1][1], 1, delta=1e-3)

        x = torch.tensor(samples, device=device, requires_grad=True)
        self.assertRaisesRegex(ValueError, "only under", model.solve, x, regularizer="tv", lambda_=1)

    def test_on_the_cpu(self):
        self.expect_gradients("cpu")

    def test_on_the_gpu(self):
        self.expect_gradients("cuda")
