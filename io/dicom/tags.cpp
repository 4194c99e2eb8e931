#include "io/dicom/tags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/dicom/values.hpp"
#include "io/version.hpp"

namespace mrirecon::dicom {
namespace {

std::string one_of(const std::string& value, std::initializer_list<std::string_view> allowed) {
  return std::ranges::count(allowed, value) > 0 ? value : "";
}

std::string decimals(std::initializer_list<double> values) {
  std::vector<std::string> parts(values.size());
  std::ranges::transform(values, parts.begin(), decimal);
  return fmt::format("{}", fmt::join(parts, "\\"));
}

/// Siemens' converter leaves the study without a UID. The scans of one visit share their frame of reference, so they
/// get one study from that.
std::string study_uid(const ScanHeader& header) {
  if (std::string stated = header.detail("studyInstanceUID"); is_uid(stated)) return stated;
  if (!is_uid(header.detail("frameOfReferenceUID"))) return fresh_uid();
  std::string name = "study";
  for (const char* detail : {"frameOfReferenceUID", "patientID", "patientName", "patientBirthdate", "studyID"})
    name += "\n" + header.detail(detail);
  return uid_named(name);
}

/// Positions count from the isocentre, so they mean the same place in the patient only while the table has not moved.
std::string frame_of_reference_uid(const ScanHeader& header) {
  std::string stated = header.detail("frameOfReferenceUID");
  if (!is_uid(stated)) return fresh_uid();
  const Vector& table_mm = header.table_offset_mm;
  if (table_mm == Vector{}) return stated;
  return uid_named(fmt::format("{} with the table at {:.1f} {:.1f} {:.1f}", stated, table_mm.x + 0.0, table_mm.y + 0.0,
                               table_mm.z + 0.0));
}

}  // namespace

Tags scan_tags(const ScanSource& scan, const ScanLayout& layout, const Timeline& timeline) {
  const ScanHeader& header = scan.header;
  const auto detail = [&](const char* name) { return header.detail(name); };
  const auto number = [&](const char* name, double scale = 1) {
    const std::optional<double> value = header.positive(name);
    return value ? decimal(scale * *value) : "";
  };
  const std::optional<double> bandwidth_hz = pixel_bandwidth_hz(scan, layout);
  Tags tags{
      {"0008|0005", "ISO_IR 192"},
      {"0008|0016", "1.2.840.10008.5.1.4.1.1.4"},
      {"0008|0020", date(detail("studyDate"))},
      {"0008|0030", time(detail("studyTime"))},
      {"0008|0050", text(detail("accessionNumber"), 16)},
      {"0008|0060", "MR"},
      {"0008|0070", text(detail("systemVendor"), 64)},
      {"0008|0090", person(detail("referringPhysicianName"))},
      {"0010|0010", person(detail("patientName"))},
      {"0010|0020", text(detail("patientID"), 64)},
      {"0010|0030", date(detail("patientBirthdate"))},
      {"0010|0040", one_of(detail("patientGender"), {"M", "F", "O"})},
      {"0018|0020",
       std::string(layout.epi ? "EP" : "RM") + (header.inversions_follow == TimesFollow::nothing ? "" : "\\IR")},
      {"0018|0021", "NONE"},
      {"0018|0022", timeline.phase_ms ? "CG" : ""},
      {"0018|0023", layout.grid.image.z > 1 ? "3D" : "2D"},
      {"0018|0080", number("TR")},
      {"0018|0091", ""},
      {"0018|1020", fmt::format("mrirecon {}", version())},
      {"0018|5100", one_of(detail("patientPosition"), {"HFP", "HFS", "HFDR", "HFDL", "FFP", "FFS", "FFDR", "FFDL"})},
      {"0020|000d", study_uid(header)},
      {"0020|0010", text(detail("studyID"), 16)},
      {"0020|0052", frame_of_reference_uid(header)},
      {"0020|0060", ""},
      {"0020|1040", ""}};
  const Tags optional{
      {"0008|0021", date(detail("seriesDate"))},
      {"0008|0031", time(detail("seriesTime"))},
      {"0008|0080", text(detail("institutionName"), 64)},
      {"0008|1010", text(detail("stationName"), 16)},
      {"0008|1030", text(detail("studyDescription"), 64)},
      {"0008|1090", text(detail("systemModel"), 64)},
      {"0010|1020", number("patientHeight_m")},
      {"0010|1030", number("patientWeight_kg")},
      {"0012|0062", header.is_anonymous ? "YES" : ""},
      {"0012|0063", header.is_anonymous ? "mrirecon --anonymize: header reduced, pixels unchanged" : ""},
      {"0018|0024", text(detail("sequenceName"), 16)},
      {"0018|0084", number("H1resonanceFrequency_Hz", 1e-6)},
      {"0018|0087", number("systemFieldStrength_T")},
      {"0018|0095", bandwidth_hz ? decimal(*bandwidth_hz) : ""},
      {"0018|1030", text(detail("protocolName"), 64)},
      {"0018|1312", layout.cartesian ? "COL" : ""},
      {"0018|1314", number("flipAngle_deg")}};
  std::ranges::copy_if(optional, std::inserter(tags, tags.end()), [](const auto& tag) { return !tag.second.empty(); });
  return tags;
}

Tags plane_tags(const ScanHeader& header, const Timeline& timeline, const ImageLabel& label, Index plane) {
  const Geometry& geometry = label.geometry;
  const Counters& counters = label.readout.counters;
  const Vector first = geometry.position_of({0, 0, plane});
  const Vector& row = geometry.directions.x;
  const Vector& column = geometry.directions.y;
  const auto if_known = [](const std::optional<double>& value) { return value ? decimal(*value) : ""; };
  Tags tags{{"0018|0050", decimal(geometry.voxel_mm.z)},
            {"0018|0081", if_known(label.echo_time_ms)},
            {"0018|0086", std::to_string(header.diffusion_counter == "contrast" ? 1 : counters.contrast + 1)},
            {"0020|0012", std::to_string(counters.repetition + 1)},
            {"0020|0032", decimals({first.x, first.y, first.z})},
            {"0020|0037", decimals({row.x, row.y, row.z, column.x, column.y, column.z})},
            {"0020|1041", decimal(dot(first, geometry.directions.z))}};
  if (header.inversions_follow != TimesFollow::nothing) tags["0018|0082"] = if_known(label.inversion_time_ms);
  if (timeline.phase_ms) tags["0018|1060"] = decimal(label.readout.physiology_stamps[0] * *timeline.tick_ms);
  if (const std::optional<DiffusionWeighting>& weighting = label.diffusion) {
    const Vector& along = weighting->direction;
    const double length = distance(along, {});
    tags["0018|9075"] = weighting->b_value == 0 ? "NONE" : length > 0 ? "DIRECTIONAL" : "ISOTROPIC";
    tags["0018|9087"] = decimal(weighting->b_value);
    if (length > 0) tags["0018|9089"] = decimals({along.x / length, along.y / length, along.z / length});
  }
  // Only Siemens' stamps are known to count from midnight.
  if (header.is_siemens() && !header.is_anonymous && label.readout.time_stamp > 0)
    tags["0008|0032"] = time_of_day(label.readout.time_stamp * *timeline.tick_ms);
  return tags;
}

}  // namespace mrirecon::dicom
