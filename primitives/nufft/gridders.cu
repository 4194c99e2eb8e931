#include "primitives/nufft/gridders.cuh"

namespace mrirecon::cuda {
namespace {

template <std::uint32_t Piece>
std::unique_ptr<Gridder> tiled(Device& device, const Gridder::Spec& spec) {
  return make_tiled_gridder(device, spec, Piece);
}

/// Short pieces were up to three times faster on an H100 on small scans, and gained less on larger ones.
bool has_few_samples(const Gridder::Spec& spec) { return spec.count < (1 << 22); }

[[maybe_unused]] const bool added =
    add_variants<Gridder>({{"columns", {make_column_gridder, column_gridder_footprint}, fits_columns},
                           {"tiled-fine", {tiled<64>, tiled_gridder_footprint}, computes_windows, has_few_samples},
                           {"tiled", {tiled<256>, tiled_gridder_footprint}, computes_windows}});

}  // namespace
}  // namespace mrirecon::cuda
