"""A small network that alternates with the data's own model (MoDL: Aggarwal et al., IEEE TMI 38:394, 2019)."""

import subprocess
import sys
from typing import Any

import mrirecon
import nibabel
import torch


def simulate(seed: int) -> tuple[mrirecon.Batch, Any, Any]:
    """A scan's batch, the truth, and the image that `sense` makes. Both are on the batch's scale."""
    words = f"simulate -q --matrix 48 --coils 4 --acceleration 3 --calibration 12 --snr 15 --texture --seed {seed}"
    subprocess.run([sys.executable, "-m", "mrirecon", *words.split(), "-o", f"{seed}.h5"], check=True)
    batch = mrirecon.open(f"{seed}.h5")[0]
    images = nibabel.load(f"{seed}_truth.nii.gz").get_fdata(), mrirecon.reconstruct(f"{seed}.h5").data
    truth, sense = (torch.tensor(image.squeeze().T / batch.scale, dtype=torch.float32) for image in images)
    return batch, truth, sense


def unrolled(batch: mrirecon.Batch) -> Any:
    b = batch.encoding.adjoint(torch.tensor(batch.kspace))
    size, weight = b.abs().max(), log_weight.exp()
    x = batch.encoding.solve_normal(b, lambda_=0.03).x
    for _ in range(3):
        denoised = x + size * x.detach().sgn() * network(x.abs()[None] / size)[0]
        x = batch.encoding.solve_normal(b + weight * denoised, lambda_=weight).x
    return x.abs()


def error(image: Any, truth: Any) -> Any:
    return (image - truth).norm() / truth.norm()


torch.manual_seed(1)
first, second, last = (torch.nn.Conv2d(a, b, 3, padding=1) for a, b in ((1, 16), (16, 16), (16, 1)))
network = torch.nn.Sequential(first, torch.nn.ReLU(), second, torch.nn.ReLU(), last)
log_weight = torch.tensor(0.0, requires_grad=True)
optimiser = torch.optim.Adam([*network.parameters(), log_weight], 0.005)

training = [simulate(seed) for seed in range(1, 7)]
for epoch in range(40):
    losses = []
    for batch, truth, _ in training:
        optimiser.zero_grad()
        losses.append(error(unrolled(batch), truth))
        losses[-1].backward()
        optimiser.step()
    print(f"epoch {epoch}: loss {sum(losses) / len(losses):.4f}")

for batch, truth, sense in map(simulate, (7, 8)):
    print(f"unseen: network {error(unrolled(batch), truth):.4f}, sense {error(sense, truth):.4f}")
