from typing import Any

import mrirecon
import numpy as np
from skimage.restoration import denoise_tv_chambolle


def denoise(image: Any, threshold: float) -> Any:
    parts = np.stack([image.real, image.imag])
    real, imaginary = denoise_tv_chambolle(parts, 0.3 * threshold, eps=0, max_num_iter=20, channel_axis=0)
    return real + 1j * imaginary


mrirecon.reconstruct_to_file("scan.h5", "denoised.nii", regularizer=denoise, iterations=40)
