#include "recon/scan/habits.hpp"

#include <algorithm>

#include "recon/scan/roles.hpp"

namespace mrirecon {
namespace {

bool contains_any(std::string text, std::initializer_list<std::string_view> lower_case_words) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::any_of(lower_case_words, [&](auto word) { return text.find(word) != std::string::npos; });
}

bool is_blanked(const std::string& vendor) {
  return vendor.find_first_not_of("x*-_ ") == std::string::npos ||
         contains_any(vendor, {"anonym", "unknown", "removed", "redacted", "none", "n/a"});
}

/// Whether every imaging readout carries one number in its user counter 5, which could be the centre line.
bool counts_centre_line(const ScanSource& source) {
  const auto first = std::ranges::find_if(source.index, is_imaging);
  if (first == source.index.end() || first->encoding_space >= source.header.encodings.size()) return false;
  const EncodingSpace& space = source.header.encodings[first->encoding_space];
  const Index counted = first->counters.user[5];
  return counted > 0 && (counted == space.centre_line || counted == space.encoded.matrix.y / 2) &&
         std::ranges::all_of(source.index, [&](const AcquisitionHeader& readout) {
           return !is_imaging(readout) || readout.counters.user[5] == counted;
         });
}

/// What else in a file shows a Siemens scanner, in words, or null.
const char* sign_of_siemens(const ScanSource& source) {
  const ScanHeader& header = source.header;
  if (contains_any(header.detail("systemModel"),
                   {"magnetom", "prisma", "skyra", "avanto", "aera", "verio", "trio", "vida", "sola", "terra", "altea",
                    "lumina", "espree", "symphony", "sonata", "biograph", "free.max", "cima"}))
    return "the scanner's model";
  for (const auto& parameter : header.user_parameters) {
    if (contains_any(parameter.first, {"embeddedreflines", "retrogated", "wipmemblock", "maxwellcoefficient"}))
      return "the header's user parameters";
  }
  return counts_centre_line(source) ? "the centre line in the readouts' user counters" : nullptr;
}

/// The vendor decides the sign of k, so a scan that has lost its vendor could come out mirrored. Returns
/// false if it may have.
bool restore_vendor(ScanSource& source, bool sign_is_given, Journal& journal) {
  ScanHeader& header = source.header;
  if (!is_blanked(header.vendor)) return true;
  if (const char* sign = sign_of_siemens(source)) {
    header.vendor = "siemens";
    journal.note("vendor_inferred_from", sign);
  } else if (!sign_is_given && (header.details.contains("systemVendor") || header.details.contains("systemModel"))) {
    journal.warn("orientation",
                 "the scan does not name its vendor, so the image's orientation is unknown: for Siemens data it is "
                 "mirrored along every axis; give --k-sign 1 for Siemens, and else --k-sign -1");
    return false;
  }
  return true;
}

Habits siemens(ScanSource& /*source*/, Journal& /*journal*/) {
  return {.conjugates = true, .reversal_offset = -1, .counts_centre = true};
}

/// A fast spin echo ends with echoes that are not phase-encoded, and are numbered as further lines. Unless ChopY is
/// set, every second line is left with the sign of its excitation.
Habits general_electric(ScanSource& source, Journal& journal) {
  Index dropped = 0;
  for (AcquisitionHeader& readout : source.index) {
    if (!is_imaging(readout) || readout.encoding_space >= source.header.encodings.size()) continue;
    const EncodingSpace& space = source.header.encodings[readout.encoding_space];
    const Index last = std::max(space.limits.line, space.encoded.matrix.y - 1);
    if (space.trajectory != "cartesian" || readout.counters.line <= last) continue;
    readout.flags |= bit(Flag::dummy);
    ++dropped;
  }
  if (dropped > 0) journal.note("echoes_past_limits", dropped);
  const auto is_chopped = [&](const char* name) { return source.header.user_number(name) == 0; };
  return {.chops_lines = is_chopped("ChopY"), .chops_partitions = is_chopped("ChopZ")};
}

Habits philips(ScanSource& /*source*/, Journal& /*journal*/) { return {.centres_limits = true}; }

/// The field of view along x is repeated along z, and no position is written.
Habits bruker(ScanSource& source, Journal& journal) {
  Habits habits;
  const auto has_position = [](const AcquisitionHeader& readout) { return readout.position_mm != Triple<float>{}; };
  for (EncodingSpace& space : source.header.encodings) {
    if (space.encoded.fov_mm.z != space.encoded.fov_mm.x || std::ranges::any_of(source.index, has_position)) continue;
    if (space.encoded.matrix.z <= 1) space.encoded.fov_mm.z = space.recon.fov_mm.z = 0;
    journal.warn("bruker",
                 "Bruker's converter writes no slice thickness, position or whole directions, so the image's place "
                 "and its voxel size across slices are unknown");
    habits.loses_orientation = true;
  }
  return habits;
}

Habits koma(ScanSource& /*source*/, Journal& /*journal*/) { return {.shares_scale = true}; }

struct Converter {
  const char* name;
  /// One of these is part of the vendor's name.
  std::initializer_list<std::string_view> vendors;
  Habits (*apply)(ScanSource&, Journal&);
};

}  // namespace

Habits apply_habits(ScanSource& source, bool sign_is_given, Journal& journal) {
  const Converter table[] = {{"siemens", {"siemens"}, siemens},
                             {"ge", {" ge ", "gehc", "general electric"}, general_electric},
                             {"philips", {"philips"}, philips},
                             {"bruker", {"bruker"}, bruker},
                             {"koma", {"koma"}, koma}};
  const bool knows_sign = restore_vendor(source, sign_is_given, journal);
  Habits habits;
  const auto* converter = std::ranges::find_if(
      table, [&](const Converter& row) { return contains_any(" " + source.header.vendor + " ", row.vendors); });
  if (converter != std::end(table)) {
    journal.note("habits", converter->name);
    habits = converter->apply(source, journal);
  }
  habits.loses_orientation = habits.loses_orientation || !knows_sign;
  return habits;
}

}  // namespace mrirecon
