#pragma once

#include <map>

#include "recon/operators/fourier_operator.hpp"

namespace mrirecon::test {

/// The weighted transform of each frame, along the axis `frame`. Frames that are sampled alike share one.
inline LinearOperator transforms_of(std::span<const Frame> frames, FourierPlanner& planner) {
  std::map<const Fourier*, LinearOperator> made;
  std::vector<LinearOperator> blocks;
  for (const auto& transform : planner.plan(frames))
    blocks.push_back(
        made.emplace(transform.get(), fourier(transform, frames.front().channels, Weighted::yes)).first->second);
  return block_diagonal(axis::frame, blocks);
}

}  // namespace mrirecon::test
