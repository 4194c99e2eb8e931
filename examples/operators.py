import mrirecon
import numpy as np

random = np.random.default_rng(1)
trajectory = random.uniform(-0.5, 0.5, (20000, 2))
maps = np.exp(1j * random.uniform(0, 6, (4, 64, 48)))
model = mrirecon.encoding((64, 48), trajectory, coil_maps=maps)  # device="cuda" for CuPy or PyTorch

samples = model.forward(np.full((64, 48), 7, np.complex64))
solution = model.solve(samples, iterations=30)
print("recovered", round(solution.x[0, 0].real))
