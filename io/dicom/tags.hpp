#pragma once

#include <map>
#include <string>

#include "recon/series.hpp"

/// The attributes of the MR Image IOD, as text by "group|element".
namespace mrirecon::dicom {

using Tags = std::map<std::string, std::string>;

/// Under the root 2.25, from a random UUID.
std::string fresh_uid();

/// A decimal string, which has at most 16 characters.
std::string decimal(double value);

/// Patient, study, equipment and sequence. What the header lacks, or holds in a form that DICOM forbids, is left empty.
Tags scan_tags(const ScanHeader& header, const ScanLayout& layout);

/// The place and the timing of one plane of an image.
Tags plane_tags(const ScanHeader& header, const ImageLabel& label, Index plane);

}  // namespace mrirecon::dicom
