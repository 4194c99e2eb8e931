#pragma once

#include "pipelines/pipeline.hpp"

/// What `sense`, `b0` and `cs` share: they solve for one image that all coils see.
namespace mrirecon {

/// Whether each frame's regulariser follows its own noise. Frames whose brightness is to be compared need the same.
enum class Strength { own, alike };

std::vector<Images> unfold(const WorkUnit& unit, Context& context, Strength strength = Strength::own);

}  // namespace mrirecon
