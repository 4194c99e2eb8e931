#pragma once

#include "io/images/series.hpp"
#include "io/outputs.hpp"
#include "recon/scan/timeline.hpp"

namespace mrirecon {

/// A DICOM MR series for each stack of slices of each series, with a file for each plane. Complex images make a series
/// of magnitudes and one of phases. File names hold part of the series' fresh UID, so no earlier file is replaced.
void write_dicom(Outputs& outputs, const std::filesystem::path& folder, std::span<const ImageSeries> all,
                 const Timeline& timeline, Journal& journal);

}  // namespace mrirecon
