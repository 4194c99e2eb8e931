#pragma once

#include "primitives/core/cuda.cuh"
#include "primitives/nufft/bins.hpp"

namespace mrirecon::cuda {

/// `piece` is the most samples that a warp takes in 2D.
std::unique_ptr<Gridder> make_tiled_gridder(Device& device, const Gridder::Spec& spec, std::uint32_t piece);
Footprint tiled_gridder_footprint(Device& device, const Gridder::Spec& spec);

std::unique_ptr<Gridder> make_column_gridder(Device& device, const Gridder::Spec& spec);
Footprint column_gridder_footprint(Device& device, const Gridder::Spec& spec);
bool fits_columns(const Gridder::Spec& spec);

__device__ inline int fold(int cell, int extent) { return cell >= extent ? cell - extent : cell; }

/// Calls `work` with the window's width as a constant.
template <int Widest, class Work>
void with_width(int width, const Work& work) {
  if (width == Widest) return work(std::integral_constant<int, Widest>{});
  if constexpr (Widest > Window::min_width) with_width<Widest - 1>(width, work);
}

}  // namespace mrirecon::cuda
