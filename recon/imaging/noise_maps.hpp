#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// The series of a pipeline that makes an image of each frame: those images, and their g-factor if it is asked for.
std::vector<Series> image_series(const Request& request);

/// Brings the batch's images to the host, in SNR units if the options ask for that, and adds its g-factor maps if they
/// ask for those. The noise of each voxel is measured by pseudo replicas (Robson et al., Magn. Reson. Med. 60:895,
/// 2008): white noise of the noise scan's power is added to the data, and the images are made again. The variances are
/// then smoothed.
Work with_noise_maps(const Imaging& imaging, const Options& options, const Task& task);

}  // namespace mrirecon
