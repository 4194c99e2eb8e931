#include "io/anonymize.hpp"

#include <sstream>

#include "io/mrd/xml.hpp"
#include "io/mrd/xml_header.hpp"
#include "recon/scan/roles.hpp"
#include "recon/scan/timeline.hpp"

namespace mrirecon {
namespace {

using Node = pugi::xml_node;

bool is_one_of(const Node& node, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, xml::local_name(node)) > 0;
}

/// Whether an element may stay, with those of its children that may.
bool may_stay(const Node& node) {
  const Node parent = node.parent();
  if (parent.parent() == node.root()) {
    return is_one_of(node, {"version", "measurementInformation", "acquisitionSystemInformation",
                            "experimentalConditions", "encoding", "sequenceParameters", "userParameters"});
  }
  if (xml::is_named(parent, "measurementInformation"))
    return is_one_of(node, {"patientPosition", "relativeTablePosition"});
  if (xml::is_named(parent, "acquisitionSystemInformation")) {
    return is_one_of(node, {"systemVendor", "systemModel", "systemFieldStrength_T", "relativeReceiverNoiseBandwidth",
                            "receiverChannels", "coilLabel"});
  }
  if (is_one_of(node, {"userParameterString", "userParameterBase64"})) return false;
  // Without these, a scan that has been passed on would be read wrongly.
  if (xml::is_named(parent, "userParameters")) {
    const std::string name = xml::word(xml::find(node, {"name"}));
    return std::ranges::count(xml::multiband_parameters, name) > 0 || name == ScanHeader::inversion_is_on ||
           name == xml::caipi_shift_parameter || name == "retrogatedimages";
  }
  if (xml::is_named(node, "trajectoryDescription")) {
    const std::string identifier = xml::word(xml::find(node, {"identifier"}));
    return identifier == "conventionalepi" || identifier == "hargreavesvds2000" ||
           identifier == EncodingSpace::from_sequence;
  }
  return !xml::is_named(node, "comment");
}

/// Text stays if it is a number, or one of the schema's words for the scanner and the encoding.
bool may_keep_text(const Node& text) {
  return parse_number(text.value()) ||
         is_one_of(text.parent(), {"patientPosition", "systemVendor", "systemModel", "coilName", "trajectory",
                                   "identifier", "calibrationMode", "interleavingDimension", "calibration",
                                   "diffusionDimension", "sequence_type"}) ||
         (xml::is_named(text.parent(), "name") &&
          is_one_of(text.parent().parent(), {"userParameterLong", "userParameterDouble"}));
}

void prune(Node element, int depth) {
  // The schema nests six deep, and a file must not decide how deep this recurses.
  constexpr int deepest = 8;
  for (pugi::xml_attribute next = element.first_attribute(); !next.empty();) {
    const pugi::xml_attribute attribute = std::exchange(next, next.next_attribute());
    if (depth > 0 || !std::string_view(attribute.name()).starts_with("xmlns")) element.remove_attribute(attribute);
  }
  for (Node next = element.first_child(); !next.empty();) {
    const Node child = std::exchange(next, next.next_sibling());
    const bool is_element = child.type() == pugi::node_element;
    const bool stays = is_element ? depth < deepest && may_stay(child) : may_keep_text(child);
    if (stays && is_element) prune(child, depth + 1);
    if (!stays || (xml::is_named(child, "userParameters") && child.first_child().empty())) element.remove_child(child);
  }
}

void anonymize_header(ScanHeader& header) {
  header.is_anonymous = true;
  if (header.xml.empty()) return;
  if (header.is_from_vendors_file) {
    const Index channels = std::llround(header.positive("receiverChannels").value_or(0));
    header.details.erase("systemModel");
    header.coil_names.clear();
    header.xml.clear();
    header.xml = format_xml_header(header, channels);
  }
  const pugi::xml_document document = xml::load(header.xml);
  prune(document.document_element(), 0);
  std::ostringstream text;
  text << "<?xml version=\"1.0\"?>\n";
  document.document_element().print(text, "  ");
  ScanHeader kept = parse_xml_header(text.str());
  header.xml = std::move(kept.xml);
  header.details = std::move(kept.details);
  header.user_parameters = std::move(kept.user_parameters);
}

/// A stamp of 0 on the first imaging readout is a time, and not the lack of one, if the next follows within a minute of
/// Siemens' ticks or within the length of the scan.
bool counts_from_zero(const ScanSource& scan, Index next_stamp) {
  constexpr Index minute = 24000;
  const auto first = std::ranges::find_if(scan.index, is_imaging);
  if (first == scan.index.end() || first->time_stamp > 0) return false;
  const Index last = std::ranges::max(scan.index, {}, &AcquisitionHeader::time_stamp).time_stamp;
  return next_stamp <= std::max(minute, last - next_stamp);
}

}  // namespace

void anonymize(ScanSource& scan) {
  anonymize_header(scan.header);
  // Time stamps tell the time of day, so from here on they count from the first imaging readout that has one.
  const auto first = std::ranges::find_if(
      scan.index, [](const AcquisitionHeader& readout) { return is_imaging(readout) && readout.time_stamp > 0; });
  const std::uint32_t origin = first == scan.index.end() ? 0 : first->time_stamp;
  const bool is_from_sequence = std::ranges::any_of(scan.header.encodings, &EncodingSpace::is_from_sequence);
  const bool is_relative = counts_from_zero(scan, origin);
  for (AcquisitionHeader& readout : scan.index) {
    const bool is_timed = origin > 0 && readout.time_stamp > 0;
    if (!is_relative || !is_timed)
      readout.time_stamp = is_timed ? std::max<Index>(ticks_between(scan.header, origin, readout.time_stamp), 0) : 0;
    readout.measurement = 0;
    // Other writers keep what they like there.
    readout.user_floats = {is_from_sequence ? readout.start_us() : 0};
  }
}

}  // namespace mrirecon
