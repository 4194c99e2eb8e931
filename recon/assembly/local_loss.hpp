#pragma once

#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// The largest share of its power that a bright part of the image would lose in the mean of these frames, because their
/// phases differ there. Such a part can be too small to show in k-space. The frames must be sampled alike.
double local_loss_by_averaging(Device& host, std::span<const Frame> averages);

}  // namespace mrirecon
