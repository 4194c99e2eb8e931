"""Parallel-beam CT. By the Fourier slice theorem, each projection's transform is a spoke through the object's."""

import mrirecon
import numpy as np
from skimage.data import shepp_logan_phantom
from skimage.transform import iradon, radon, resize

size, degrees = 128, np.arange(0, 180, 6)
truth = resize(shepp_logan_phantom(), (size, size), anti_aliasing=True)
sinogram = radon(truth, degrees).T

angles, k = np.radians(degrees)[:, None], np.fft.fftfreq(size)
spokes = np.stack([-np.sin(angles) * k, np.cos(angles) * k], axis=-1)
measured = np.fft.fft(np.fft.ifftshift(sinogram, axes=1))
model = mrirecon.encoding(truth.shape, spokes, weights=mrirecon.density_weights(truth.shape, spokes))

projected = np.fft.fftshift(np.fft.ifft(model @ truth), axes=1).real
print(f"projections differ by {np.linalg.norm(projected - sinogram) / np.linalg.norm(sinogram):.3f}")
images = {
    "back-projection": iradon(sinogram.T, degrees),
    "total variation": model.solve(measured, regularizer="tv", lambda_=0.002).x.real,
}
for name, image in images.items():
    print(f"{name}: error {np.linalg.norm(image - truth) / np.linalg.norm(truth):.3f}")
