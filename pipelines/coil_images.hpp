#pragma once

#include "pipelines/pipeline.hpp"

/// What `direct` and `grappa` share: they make an image for each coil, and combine those.
namespace mrirecon {

bool combination_uses_maps(const Options& options, bool maps_supplied);

/// `fill`, if given, completes each frame first.
std::vector<Images> combine_coil_images(const WorkUnit& unit, Context& context,
                                        const std::function<Frame(const Frame&)>& fill = {});

}  // namespace mrirecon
