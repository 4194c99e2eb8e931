"""A head that moved by three voxels halfway through a radial scan. The shift is a part of the model."""

import mrirecon
import numpy as np

scan = mrirecon.open("scan.h5")
batch = scan[0]
shape, maps = batch.shape, mrirecon.coil_maps(batch.coil_maps)
shift = mrirecon.function_operator(shape, shape, lambda x: np.roll(x, 3, 0), lambda x: np.roll(x, -3, 0))
before, after = (
    mrirecon.encoding(shape, k, weights=weights) @ maps
    for k, weights in zip(np.split(batch.trajectory, 2), np.split(batch.weights, 2), strict=True)
)
model = mrirecon.stack([before, after @ shift])

still = batch.encoding.solve(batch.kspace, lambda_=0.001).x
data = model @ still
for name, assumed in (("ignored", mrirecon.stack([before, after])), ("modelled", model)):
    image = assumed.solve(data, lambda_=0.001).x
    print(f"motion {name}: error {np.linalg.norm(image - still) / np.linalg.norm(still):.3f}")
scan.write("corrected.nii", [image])
