#pragma once

#include <map>
#include <string>

#include "recon/scan/series.hpp"
#include "recon/scan/timeline.hpp"

/// The attributes of the MR Image IOD, as text by "group|element".
namespace mrirecon::dicom {

using Tags = std::map<std::string, std::string>;

/// Patient, study, equipment and sequence. What the header lacks, or holds in a form that DICOM forbids, is left empty.
Tags scan_tags(const ScanSource& scan, const ScanLayout& layout, const Timeline& timeline);

/// The place and the timing of one plane of an image.
Tags plane_tags(const ScanHeader& header, const Timeline& timeline, const ImageLabel& label, Index plane);

}  // namespace mrirecon::dicom
