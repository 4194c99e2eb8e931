#pragma once

#include "recon/scan/series.hpp"

/// The diffusion weighting of a NIfTI's frames, as FSL's .bval and .bvec files hold it.
namespace mrirecon {

/// The header's entry for each frame. It is empty if the header has no table, or with a warning if that does not fit.
std::vector<DiffusionWeighting> diffusion_by_frame(const ScanHeader& header, const Series& series, Journal& journal);

std::string format_bval(std::span<const DiffusionWeighting> table);
std::string format_bvec(std::span<const DiffusionWeighting> table, const Geometry& geometry);

}  // namespace mrirecon
