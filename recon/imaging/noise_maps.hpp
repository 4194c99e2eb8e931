#pragma once

#include "recon/assembly/batch.hpp"
#include "recon/operators/context.hpp"
#include "recon/scan/series.hpp"

namespace mrirecon {

/// How a pipeline makes a batch's images, once it is calibrated.
struct Imaging {
  /// From frames sampled like the batch's, to device images [frame][voxel].
  std::function<Buffer<Complex>(std::span<const Frame>, Context&)> run;
  /// Whether the images are combined by coil maps, and so noisier where supplied ones are weak.
  bool by_maps = true;
  /// Whether they are only the coil images F^H W d combined, whose noise is known without replicas.
  bool is_plain = false;
};

/// The user's number, or else enough for this matrix.
int replicas_for(const Shape& shape, const Options& options);

/// The batch's images, in SNR units if the options ask for that, and then its g-factor maps if they ask for those. The
/// noise of each voxel is measured by pseudo replicas (Robson et al., Magn. Reson. Med. 60:895, 2008): white noise of
/// the noise scan's power is added to the data, and the images are made again. The variances are then smoothed.
std::vector<Images> make_images(const Batch& batch, Context& context, const Imaging& imaging);

}  // namespace mrirecon
