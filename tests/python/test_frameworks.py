"""PyTorch's and CuPy's arrays. Without the package or a GPU these are skipped, unless MRIRECON_REQUIRE_GPU is set."""

import unittest

import mrirecon
import numpy as np
from support import error, need, noise

SHAPE = (60, 45)


class Frameworks(unittest.TestCase):
    def setUp(self):
        random = np.random.default_rng(9)
        self.k = random.uniform(-0.5, 0.5, (5001, 2))
        self.maps, self.x = noise(random, 5, *SHAPE), noise(random, 3, *SHAPE)
        self.host = mrirecon.encoding(SHAPE, self.k, coil_maps=self.maps)

    def test_torch_on_the_host(self):
        torch = need("torch", "cpu")
        x = torch.from_numpy(self.x)
        result = mrirecon.encoding(SHAPE, torch.from_numpy(self.k), coil_maps=torch.from_numpy(self.maps)).normal(x)
        self.assertIsInstance(result, torch.Tensor)
        self.assertLess(error(result.numpy(), self.host.normal(self.x)), 1e-6)
        self.assertLess(error(self.host.normal(x.conj()).numpy(), self.host.normal(self.x.conj())), 1e-6)

    def test_torch_on_the_gpu_in_its_streams_order(self):
        torch = need("torch", "cuda")
        model = mrirecon.encoding(SHAPE, self.k, coil_maps=torch.from_numpy(self.maps).cuda())
        source = torch.from_numpy(self.x).cuda()
        model.normal(source)
        for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
            x = torch.zeros_like(source)
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                torch.cuda._sleep(2_000_000_000)
                x.copy_(source)
                result = model.normal(x)
                self.assertFalse(stream.query(), "the call waited on the host")
                x.zero_()
                self.assertTrue(result.is_cuda)
                self.assertLess(error(result.cpu().numpy(), self.host.normal(self.x)), 1e-4)
        self.assertRaisesRegex(ValueError, "operator is on cpu", self.host.normal, source)
        self.assertRaisesRegex(TypeError, "contiguous", model.normal, source[::2])

    def test_cupy_on_the_gpu(self):
        cupy = need("cupy", "cuda")
        with cupy.cuda.Stream(non_blocking=True):
            model = mrirecon.encoding(SHAPE, self.k, coil_maps=cupy.asarray(self.maps))
            samples = model.forward(cupy.asarray(self.x[0]))
            self.assertLess(error(samples.get(), self.host.forward(self.x[0])), 1e-4)
            out = cupy.zeros(SHAPE, np.complex64)
            model.solve(samples, out=out, iterations=5)
            self.assertLess(error(out.get(), self.host.solve(samples.get(), iterations=5).x), 1e-4)
            counts = mrirecon.histogram(cupy.full((7, 3), 1.5, np.float32), (2, 3, 4), (0, 0, 1), (2, 3, 5))
            self.assertEqual(counts.get()[1, 1, 0], 7)
        self.assertLess(error(model.adjoint(samples.get()), self.host.adjoint(samples.get())), 1e-4)
