#pragma once

#include "pipelines/unfold.hpp"

/// What the pipelines share that make maps from the contrasts of an image.
namespace mrirecon {

/// Throws unless at least `least` contrasts have different times. `kind` is "echo" or "inversion".
void check_times(const ScanLayout& layout, std::span<const double> by_contrast, std::string_view kind, Index least,
                 std::string_view purpose);

/// Complex images with common coil maps, unfolded if the scan needs it.
Images contrast_images(const Batch& batch, Context& context, Strength strength);

Images real_images(std::span<const float> values, float scale);

}  // namespace mrirecon
