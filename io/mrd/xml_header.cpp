#include "io/mrd/xml_header.hpp"

#include <cmath>

#include "io/mrd/xml.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

using xml::axis_names;
using xml::children;
using xml::find;
using xml::is_named;
using xml::word;

/// Nothing for an element that holds no number. XSLT writes NaN for an empty one. Other text is described in `fault`.
std::optional<double> number(const pugi::xml_node& node, std::string* fault = nullptr) {
  const std::string_view text = node.child_value();
  const std::optional<double> value = parse_number(text);
  if (!value && !text.empty() && text != "NaN" && fault != nullptr) {
    *fault = fmt::format("the XML header has '{:.40}' in {:.40}/{:.40}, where a number belongs", text,
                         node.parent().name(), node.name());
  }
  return value;
}

std::optional<Index> whole_number(const pugi::xml_node& node, std::string* fault = nullptr) {
  const auto value = number(node, fault);
  return value ? std::optional(std::llround(*value)) : std::nullopt;
}

Space parse_space(const pugi::xml_node& node, std::string& fault) {
  Space space;
  for (int axis = 0; axis < 3; ++axis) {
    space.matrix[axis] = whole_number(find(node, {"matrixSize", axis_names[axis]}), &fault).value_or(0);
    space.fov_mm[axis] = number(find(node, {"fieldOfView_mm", axis_names[axis]}), &fault).value_or(0);
  }
  return space;
}

/// The value of a user parameter of either numeric type.
std::optional<double> parameter(const pugi::xml_node& parent, std::string_view lower_case_name,
                                std::string* fault = nullptr) {
  for (const pugi::xml_node& node : parent) {
    if (!is_named(node, "userParameterString") && word(find(node, {"name"})) == lower_case_name)
      return number(find(node, {"value"}), fault);
  }
  return std::nullopt;
}

Trapezoid parse_trapezoid(const pugi::xml_node& description, std::string& fault) {
  const auto time = [&](std::string_view name) { return parameter(description, name, &fault).value_or(0); };
  if (word(find(description, {"identifier"})) != "conventionalepi") return {};
  return {time("rampuptime"), time("flattoptime"), time("rampdowntime"), time("acqdelaytime"), time("dwelltime")};
}

CounterLimits parse_limits(const pugi::xml_node& node) {
  const auto bound = [&](std::string_view counter, std::string_view end) {
    return std::clamp<Index>(whole_number(find(node, {counter, end})).value_or(0), 0, 65535);
  };
  const auto count = [&](std::string_view counter) {
    return std::max<Index>(bound(counter, "maximum") - bound(counter, "minimum") + 1, 1);
  };
  const Index lines = count("kspace_encoding_step_1");
  return {lines > 1 ? lines * count("kspace_encoding_step_2") : 0,
          bound("average", "maximum"),
          bound("contrast", "maximum"),
          bound("phase", "maximum"),
          bound("set", "maximum"),
          bound("kspace_encoding_step_2", "maximum"),
          find(node, {"slice"}).empty() ? 0 : count("slice"),
          whole_number(find(node, {"repetition", "maximum"})),
          bound("kspace_encoding_step_1", "maximum"),
          bound("segment", "maximum")};
}

EncodingSpace parse_encoding(const pugi::xml_node& node) {
  const pugi::xml_node factors = find(node, {"parallelImaging", "accelerationFactor"});
  using enum EncodingSpace::Numbers;
  std::map<EncodingSpace::Numbers, std::string> faults;
  EncodingSpace space{parse_space(find(node, {"encodedSpace"}), faults[size]),
                      parse_space(find(node, {"reconSpace"}), faults[size]),
                      whole_number(find(node, {"encodingLimits", "kspace_encoding_step_1", "center"}), &faults[centre]),
                      whole_number(find(node, {"encodingLimits", "kspace_encoding_step_2", "center"}), &faults[centre]),
                      word(find(node, {"trajectory"})),
                      word(find(node, {"trajectoryDescription", "identifier"})),
                      word(find(node, {"parallelImaging", "calibrationMode"})),
                      whole_number(find(node, {"parallelImaging", "multiband", "multiband_factor"})).value_or(1),
                      {1, whole_number(find(factors, {"kspace_encoding_step_1"})).value_or(1),
                       whole_number(find(factors, {"kspace_encoding_step_2"})).value_or(1)},
                      parse_trapezoid(find(node, {"trajectoryDescription"}), faults[gradient]),
                      parse_limits(find(node, {"encodingLimits"}))};
  for (int axis = 0; axis < 3 && space.is_from_sequence(); ++axis)
    space.k_offset_per_m[axis] = parameter(find(node, {"trajectoryDescription"}), xml::offset_names[axis]).value_or(0);
  const pugi::xml_node multiband = find(node, {"parallelImaging", "multiband"});
  space.kz_step_per_mm = number(find(multiband, {"deltaKz"})).value_or(0);
  for (const pugi::xml_node& offset : children(find(multiband, {"spacing"}), "dZ"))
    space.slice_offsets_mm.push_back(number(offset).value_or(0));
  std::erase_if(faults, [](const auto& fault) { return fault.second.empty(); });
  space.unreadable = std::move(faults);
  return space;
}

std::vector<double> parse_times(const pugi::xml_node& root, std::string_view name) {
  std::vector<double> times;
  for (const pugi::xml_node& node : children(find(root, {"sequenceParameters"}), name))
    times.push_back(number(node).value_or(NAN));
  while (!times.empty() && std::isnan(times.back())) times.pop_back();
  return times;
}

void parse_details(const pugi::xml_node& root, ScanHeader& header) {
  for (const char* section : {"subjectInformation", "studyInformation", "measurementInformation",
                              "acquisitionSystemInformation", "experimentalConditions", "sequenceParameters"}) {
    for (const pugi::xml_node& node : find(root, {section}))
      header.details.emplace(xml::local_name(node), node.child_value());
  }
  for (const pugi::xml_node& label : children(find(root, {"acquisitionSystemInformation"}), "coilLabel")) {
    header.coil_names.emplace_back(find(label, {"coilName"}).child_value());
  }
  for (const pugi::xml_node& node : children(find(root, {"measurementInformation"}), "measurementDependency")) {
    const std::string type = word(find(node, {"dependencyType"}));
    const char* measurement = find(node, {"measurementID"}).child_value();
    if (type == "noise") header.noise_measurement = measurement;
    if (type == "fieldmap" || type == "b0map") header.field_measurement = measurement;
  }
  for (const pugi::xml_node& node : find(root, {"userParameters"})) {
    header.user_parameters.emplace(find(node, {"name"}).child_value(), find(node, {"value"}).child_value());
  }
}

/// NaN where there is no number.
double label_number(const pugi::xml_node& node, std::initializer_list<std::string_view> path) {
  return parse_number(find(node, path).child_value()).value_or(NAN);
}

void parse_labels(const pugi::xml_node& root, ScanHeader& header) {
  for (int axis = 0; axis < 3; ++axis) {
    const double offset_mm = label_number(root, {"measurementInformation", "relativeTablePosition", axis_names[axis]});
    header.table_offset_mm[axis] = std::isfinite(offset_mm) ? offset_mm : 0;
  }
  const pugi::xml_node sequence = find(root, {"sequenceParameters"});
  header.diffusion_counter = word(find(sequence, {"diffusionDimension"}));
  for (const pugi::xml_node& entry : children(sequence, "diffusion")) {
    const auto along = [&](std::string_view name) { return label_number(entry, {"gradientDirection", name}); };
    header.diffusion.push_back({label_number(entry, {"bvalue"}), {along("rl"), along("ap"), along("fh")}});
  }
}

}  // namespace

ScanHeader parse_xml_header(std::string text) {
  const pugi::xml_document document = xml::load(text);
  const pugi::xml_node root = document.document_element();

  ScanHeader header;
  header.xml = std::move(text);
  header.vendor = word(find(root, {"acquisitionSystemInformation", "systemVendor"}));
  const auto bandwidth = number(find(root, {"acquisitionSystemInformation", "relativeReceiverNoiseBandwidth"}));
  if (bandwidth.value_or(0) > 0) header.relative_noise_bandwidth = *bandwidth;
  std::ranges::transform(children(root, "encoding"), std::back_inserter(header.encodings), parse_encoding);
  if (header.encodings.empty()) throw Error("the XML header has no <encoding>, so the matrix is unknown");
  if (header.encodings.front().is_from_sequence()) header.trajectory_units = TrajectoryUnits::per_metre;
  header.echo_times_ms = parse_times(root, "TE");
  header.inversion_times_ms = parse_times(root, "TI");
  if (std::vector<double> flips = parse_times(root, "flipAngle_deg"); flips.size() > 1)
    header.schedule = {std::move(flips), parse_times(root, "TR")};
  header.echo_spacing_ms = number(find(root, {"sequenceParameters", "echo_spacing"}));
  for (const std::string_view name : xml::multiband_parameters) {
    const Index factor = std::llround(parameter(find(root, {"userParameters"}), name).value_or(1));
    for (EncodingSpace& space : header.encodings)
      space.simultaneous_slices = std::max(space.simultaneous_slices, factor);
  }
  const double shift = parameter(find(root, {"userParameters"}), xml::caipi_shift_parameter).value_or(0);
  for (EncodingSpace& space : header.encodings) space.caipi_shift = std::llround(std::clamp(shift, 0.0, 1e3));
  parse_details(root, header);
  parse_labels(root, header);
  return header;
}

}  // namespace mrirecon
