#pragma once

#include "io/images/series.hpp"
#include "recon/scan/timeline.hpp"

/// The JSON beside an image: its frames, and the scan's facts by their names in BIDS. docs/output.md lists the fields.
namespace mrirecon {

/// `stack` has no slices for an image that is not one volume.
std::string format_sidecar(const ImageSeries& series, const Stack& stack, const Timeline& timeline);

/// The text for a sidecar that takes the place of the file at `path`. It keeps the entries there that this program did
/// not write. It is empty if that file is no JSON object, and must be left alone. An anonymous image refuses
/// such entries.
std::string merge_into_sidecar(const std::string& sidecar, const std::filesystem::path& path, bool is_anonymous,
                               Journal& journal);

/// The report, with the entries of the sidecar if there is one at its path.
std::string join_report(const std::filesystem::path& sidecar, const std::string& report);

/// How many frames a sidecar of this program's lists. It is 0 for any other file.
Index frames_listed_in(const std::filesystem::path& path);

/// The `Units` of a field map's sidecar, or `automatic` if it states none. Throws for others than BIDS allows.
FieldUnits field_units_of(const std::filesystem::path& image);

/// Whether an image's sidecar says that its scan had no geometry.
bool has_made_up_geometry(const std::filesystem::path& image);

/// Where the table was for an image, if it has a sidecar of this program's that tells.
std::optional<Vector> table_offset_of(const std::filesystem::path& image);

}  // namespace mrirecon
