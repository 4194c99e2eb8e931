#include "io/dicom/tags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <random>

#include "io/report.hpp"

namespace mrirecon::dicom {
namespace {

/// One value of at most `most` bytes: a backslash would start another.
std::string text(const std::string& bytes, std::size_t most) {
  std::string value = valid_utf8(bytes);
  std::ranges::replace_if(
      value, [](unsigned char letter) { return letter == '\\' || letter < ' ' || letter == 127; }, ' ');
  if (value.size() <= most) return value;
  while ((value[most] & 0xC0) == 0x80) --most;
  return value.substr(0, most);
}

/// A name has at most five parts, and '=' would start its ideographic form.
std::string person(const std::string& bytes) {
  std::string name = text(bytes, 64);
  int parts = 1;
  for (char& letter : name) {
    if (letter == '=' || (letter == '^' && ++parts > 5)) letter = ' ';
  }
  return name;
}

/// The digits of a date or time that begins like `form`, where 9 stands for a digit, with or without its separators.
std::string digits(const std::string& value, std::string_view form) {
  std::string found;
  auto next = value.begin();
  for (const char wanted : form) {
    if (wanted != '9') {
      next += next != value.end() && *next == wanted ? 1 : 0;
    } else if (next != value.end() && *next >= '0' && *next <= '9') {
      found += *next++;
    } else {
      return "";
    }
  }
  return found;
}

std::string one_of(const std::string& value, std::initializer_list<std::string_view> allowed) {
  return std::ranges::count(allowed, value) > 0 ? value : "";
}

std::string uid_or_fresh(const std::string& uid) {
  bool valid = uid.size() > 2 && uid.size() <= 64 && uid.find_first_not_of("0123456789.") == std::string::npos &&
               uid[0] > '0' && uid[0] < '3' && uid[1] == '.' && uid.back() != '.';
  for (std::size_t i = 1; valid && i + 1 < uid.size(); ++i) {
    valid = uid[i] != '.' || (uid[i + 1] != '.' && (uid[i + 1] != '0' || i + 2 == uid.size() || uid[i + 2] == '.'));
  }
  return valid ? uid : fresh_uid();
}

std::string decimals(std::initializer_list<double> values) {
  std::vector<std::string> parts(values.size());
  std::ranges::transform(values, parts.begin(), decimal);
  return fmt::format("{}", fmt::join(parts, "\\"));
}

bool has_inversion(const ScanHeader& header) {
  return !header.inversion_times_ms.empty() && std::ranges::max(header.inversion_times_ms) > 0;
}

}  // namespace

std::string fresh_uid() {
  std::random_device random;
  __uint128_t uuid = 0;
  for (int i = 0; i < 4; ++i) uuid = uuid << 32U | random();
  // Version 4, and the variant of RFC 4122.
  uuid = (uuid & ~(__uint128_t{0xF000C} << 60U)) | __uint128_t{0x40008} << 60U;
  return fmt::format("2.25.{}", uuid);
}

std::string decimal(double value) { return fmt::format("{:.9g}", value); }

Tags scan_tags(const ScanHeader& header, const ScanLayout& layout) {
  const auto detail = [&](const char* name) { return header.detail(name); };
  const auto number = [&](const char* name, double scale = 1) {
    const std::string written = detail(name);
    double value = 0;
    std::from_chars(written.data(), written.data() + written.size(), value);
    return value > 0 && value < 1e15 ? decimal(scale * value) : "";
  };
  const auto date = [&](const char* name) { return digits(detail(name), "9999-99-99"); };
  const auto time = [&](const char* name) { return digits(detail(name), "99:99:99"); };
  Tags tags{
      {"0008|0005", "ISO_IR 192"},
      {"0008|0016", "1.2.840.10008.5.1.4.1.1.4"},
      {"0008|0020", date("studyDate")},
      {"0008|0030", time("studyTime")},
      {"0008|0050", text(detail("accessionNumber"), 16)},
      {"0008|0060", "MR"},
      {"0008|0070", text(detail("systemVendor"), 64)},
      {"0008|0090", person(detail("referringPhysicianName"))},
      {"0010|0010", person(detail("patientName"))},
      {"0010|0020", text(detail("patientID"), 64)},
      {"0010|0030", date("patientBirthdate")},
      {"0010|0040", one_of(detail("patientGender"), {"M", "F", "O"})},
      {"0018|0020", std::string(layout.epi ? "EP" : "RM") + (has_inversion(header) ? "\\IR" : "")},
      {"0018|0021", "NONE"},
      {"0018|0022", ""},
      {"0018|0023", layout.grid.image.z > 1 ? "3D" : "2D"},
      {"0018|0080", number("TR")},
      {"0018|0091", ""},
      {"0018|1020", fmt::format("mrirecon {}", version())},
      {"0018|5100", one_of(detail("patientPosition"), {"HFP", "HFS", "HFDR", "HFDL", "FFP", "FFS", "FFDR", "FFDL"})},
      {"0020|000d", uid_or_fresh(detail("studyInstanceUID"))},
      {"0020|0010", text(detail("studyID"), 16)},
      {"0020|0052", uid_or_fresh(detail("frameOfReferenceUID"))},
      {"0020|0060", ""},
      {"0020|1040", ""}};
  const Tags optional{{"0008|0021", date("seriesDate")},
                      {"0008|0031", time("seriesTime")},
                      {"0008|0080", text(detail("institutionName"), 64)},
                      {"0008|1010", text(detail("stationName"), 16)},
                      {"0008|1030", text(detail("studyDescription"), 64)},
                      {"0008|1090", text(detail("systemModel"), 64)},
                      {"0010|1020", number("patientHeight_m")},
                      {"0010|1030", number("patientWeight_kg")},
                      {"0018|0024", text(detail("sequenceName"), 16)},
                      {"0018|0084", number("H1resonanceFrequency_Hz", 1e-6)},
                      {"0018|0087", number("systemFieldStrength_T")},
                      {"0018|1030", text(detail("protocolName"), 64)},
                      {"0018|1312", layout.cartesian ? "COL" : ""},
                      {"0018|1314", number("flipAngle_deg")}};
  std::ranges::copy_if(optional, std::inserter(tags, tags.end()), [](const auto& tag) { return !tag.second.empty(); });
  return tags;
}

Tags plane_tags(const ScanHeader& header, const ImageLabel& label, Index plane) {
  const Geometry& geometry = label.geometry;
  const Counters& counters = label.readout.counters;
  const Vector first = geometry.position_of({0, 0, plane});
  const Vector& row = geometry.directions.x;
  const Vector& column = geometry.directions.y;
  const auto time = [&](const std::vector<double>& times) {
    return times.size() == 1                  ? decimal(times[0])
           : counters.contrast < times.size() ? decimal(times[counters.contrast])
                                              : "";
  };
  Tags tags{{"0018|0050", decimal(geometry.voxel_mm.z)},
            {"0018|0081", time(header.echo_times_ms)},
            {"0018|0086", std::to_string(counters.contrast + 1)},
            {"0020|0012", std::to_string(counters.repetition + 1)},
            {"0020|0032", decimals({first.x, first.y, first.z})},
            {"0020|0037", decimals({row.x, row.y, row.z, column.x, column.y, column.z})},
            {"0020|1041", decimal(dot(first, geometry.directions.z))}};
  if (has_inversion(header)) tags["0018|0082"] = time(header.inversion_times_ms);
  return tags;
}

}  // namespace mrirecon::dicom
