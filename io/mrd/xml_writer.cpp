#include <cmath>
#include <sstream>

#include "io/mrd/xml.hpp"
#include "io/mrd/xml_header.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

template <class Value>
void put(pugi::xml_node parent, const char* name, const Value& value) {
  parent.append_child(name).text() = fmt::format("{}", value).c_str();
}

template <class Value>
void put_parameter(pugi::xml_node parent, const char* type, std::string_view name, const Value& value) {
  const pugi::xml_node entry = parent.append_child(type);
  put(entry, "name", name);
  put(entry, "value", value);
}

/// The schema lists whole numbers before the others.
void put_numbers(const pugi::xml_node& parent, const std::map<std::string, double>& numbers) {
  for (const auto& number : numbers) {
    if (number.second == std::round(number.second))
      put_parameter(parent, "userParameterLong", number.first, std::llround(number.second));
  }
  for (const auto& number : numbers) {
    if (number.second != std::round(number.second))
      put_parameter(parent, "userParameterDouble", number.first, number.second);
  }
}

void put_details(const pugi::xml_node& parent, const ScanHeader& header, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const std::string text = header.detail(name); !text.empty()) put(parent, name, text);
  }
}

void put_space(pugi::xml_node node, const Space& space) {
  const pugi::xml_node matrix = node.append_child("matrixSize");
  const pugi::xml_node fov = node.append_child("fieldOfView_mm");
  for (int axis = 0; axis < 3; ++axis) {
    put(matrix, xml::axis_names[axis], space.matrix[axis]);
    put(fov, xml::axis_names[axis], space.fov_mm[axis]);
  }
}

void put_limits(pugi::xml_node node, const EncodingSpace& space) {
  const auto put_limit = [&](const char* name, Index highest, Index centre = 0) {
    const pugi::xml_node limit = node.append_child(name);
    put(limit, "minimum", 0);
    put(limit, "maximum", highest);
    put(limit, "center", centre);
  };
  const CounterLimits& limits = space.limits;
  const Shape& matrix = space.encoded.matrix;
  if (space.centre_line)
    put_limit("kspace_encoding_step_1", limits.line > 0 ? limits.line : matrix.y - 1, *space.centre_line);
  if (space.centre_partition)
    put_limit("kspace_encoding_step_2", limits.partition > 0 ? limits.partition : matrix.z - 1,
              *space.centre_partition);
  if (limits.average > 0) put_limit("average", limits.average);
  if (limits.slices > 0) put_limit("slice", limits.slices - 1);
  if (limits.contrast > 0) put_limit("contrast", limits.contrast);
  if (limits.phase > 0) put_limit("phase", limits.phase);
  if (limits.repetition) put_limit("repetition", *limits.repetition);
  if (limits.set > 0) put_limit("set", limits.set);
  if (limits.segment > 0) put_limit("segment", limits.segment);
}

void put_description(pugi::xml_node node, const EncodingSpace& space) {
  if (!space.is_from_sequence() && space.trajectory != "epi") return;
  const pugi::xml_node description = node.append_child("trajectoryDescription");
  put(description, "identifier", space.is_from_sequence() ? EncodingSpace::from_sequence : "ConventionalEPI");
  std::map<std::string, double> numbers;
  if (space.is_from_sequence()) {
    for (int axis = 0; axis < 3; ++axis) numbers[xml::offset_names[axis]] = space.k_offset_per_m[axis];
  } else {
    const Trapezoid& gradient = space.trapezoid;
    numbers = {{"rampUpTime", gradient.ramp_up_us},
               {"flatTopTime", gradient.flat_top_us},
               {"rampDownTime", gradient.ramp_down_us}};
    if (gradient.delay_us > 0) numbers["acqDelayTime"] = gradient.delay_us;
    if (gradient.dwell_us > 0) numbers["dwellTime"] = gradient.dwell_us;
  }
  put_numbers(description, numbers);
}

void put_encoding(pugi::xml_node node, const EncodingSpace& space) {
  put_space(node.append_child("encodedSpace"), space.encoded);
  put_space(node.append_child("reconSpace"), space.recon);
  put_limits(node.append_child("encodingLimits"), space);
  put(node, "trajectory", space.trajectory);
  put_description(node, space);
  if (space.calibration_mode.empty()) return;
  pugi::xml_node parallel = node.append_child("parallelImaging");
  const pugi::xml_node factors = parallel.append_child("accelerationFactor");
  put(factors, "kspace_encoding_step_1", space.acceleration.y);
  put(factors, "kspace_encoding_step_2", space.acceleration.z);
  put(parallel, "calibrationMode", space.calibration_mode);
  if (space.slice_offsets_mm.empty()) return;
  pugi::xml_node multiband = parallel.append_child("multiband");
  const pugi::xml_node spacing = multiband.append_child("spacing");
  for (const double offset_mm : space.slice_offsets_mm) put(spacing, "dZ", offset_mm);
  put(multiband, "deltaKz", space.kz_step_per_mm);
  put(multiband, "multiband_factor", space.simultaneous_slices);
  put(multiband, "calibration", "separable2D");
  put(multiband, "calibration_encoding", 0);
}

void put_measurement(pugi::xml_node node, const ScanHeader& header) {
  put_details(node, header, {"measurementID", "seriesDate", "seriesTime", "patientPosition"});
  if (header.table_offset_mm != Triple<double>{}) {
    const pugi::xml_node table = node.append_child("relativeTablePosition");
    for (int axis = 0; axis < 3; ++axis) put(table, xml::axis_names[axis], header.table_offset_mm[axis]);
  }
  put_details(node, header, {"initialSeriesNumber", "protocolName", "sequenceName", "seriesDescription"});
  for (const auto& needed : {std::pair("Noise", header.noise_measurement), {"FieldMap", header.field_measurement}}) {
    if (needed.second.empty()) continue;
    const pugi::xml_node dependency = node.append_child("measurementDependency");
    put(dependency, "dependencyType", needed.first);
    put(dependency, "measurementID", needed.second);
  }
  put_details(node, header, {"seriesInstanceUIDRoot", "frameOfReferenceUID"});
}

void put_system(pugi::xml_node node, const ScanHeader& header, Index channels) {
  const std::string stated = header.detail("systemVendor");
  if (!header.vendor.empty())
    put(node, "systemVendor", xml::lower_case(stated) == header.vendor ? stated : header.vendor);
  put_details(node, header, {"systemModel", "systemFieldStrength_T"});
  put(node, "relativeReceiverNoiseBandwidth", header.relative_noise_bandwidth);
  put(node, "receiverChannels", channels);
  for (std::size_t channel = 0; channel < header.coil_names.size(); ++channel) {
    const pugi::xml_node label = node.append_child("coilLabel");
    put(label, "coilNumber", channel);
    put(label, "coilName", header.coil_names[channel]);
  }
  put_details(node, header, {"institutionName", "stationName", "deviceID", "deviceSerialNumber"});
}

void put_sequence(pugi::xml_node node, const ScanHeader& header) {
  const Schedule& schedule = header.schedule;
  if (schedule.repetition_times_ms.empty()) put_details(node, header, {"TR"});
  for (const double time : schedule.repetition_times_ms) put(node, "TR", time);
  for (const double time : header.echo_times_ms) put(node, "TE", time);
  for (const double time : header.inversion_times_ms) put(node, "TI", time);
  if (schedule.flip_degrees.empty()) put_details(node, header, {"flipAngle_deg"});
  for (const double degrees : schedule.flip_degrees) put(node, "flipAngle_deg", degrees);
  if (header.echo_spacing_ms) put(node, "echo_spacing", *header.echo_spacing_ms);
  if (!header.diffusion.empty()) put(node, "diffusionDimension", header.diffusion_counter);
  for (const DiffusionWeighting& weighting : header.diffusion) {
    pugi::xml_node entry = node.append_child("diffusion");
    const pugi::xml_node direction = entry.append_child("gradientDirection");
    put(direction, "rl", weighting.direction.x);
    put(direction, "ap", weighting.direction.y);
    put(direction, "fh", weighting.direction.z);
    put(entry, "bvalue", weighting.b_value);
  }
}

void put_user_parameters(const pugi::xml_node& node, const ScanHeader& header) {
  std::map<std::string, double> numbers;
  for (const auto& parameter : header.user_parameters) {
    if (const auto number = parse_number(parameter.second)) numbers[parameter.first] = *number;
  }
  put_numbers(node, numbers);
  for (const auto& parameter : header.user_parameters) {
    if (!numbers.contains(parameter.first))
      put_parameter(node, "userParameterString", parameter.first, parameter.second);
  }
}

}  // namespace

std::string format_xml_header(const ScanHeader& header, Index channels) {
  if (!header.xml.empty()) return header.xml;
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("ismrmrdHeader");
  root.append_attribute("xmlns") = "http://www.ismrm.org/ISMRMRD";
  put_details(root.append_child("subjectInformation"), header,
              {"patientName", "patientWeight_kg", "patientHeight_m", "patientID", "patientBirthdate", "patientGender"});
  put_details(root.append_child("studyInformation"), header,
              {"studyDate", "studyTime", "studyID", "accessionNumber", "referringPhysicianName", "studyDescription",
               "studyInstanceUID", "bodyPartExamined"});
  // Other readers refuse this section without the patient's position.
  if (!header.detail("patientPosition").empty() || header.table_offset_mm != Triple<double>{})
    put_measurement(root.append_child("measurementInformation"), header);
  put_system(root.append_child("acquisitionSystemInformation"), header, channels);
  // The schema requires a frequency, and 0 is the usual word for an unknown one.
  put(root.append_child("experimentalConditions"), "H1resonanceFrequency_Hz",
      std::llround(header.positive("H1resonanceFrequency_Hz").value_or(0)));
  for (const EncodingSpace& space : header.encodings) put_encoding(root.append_child("encoding"), space);
  put_sequence(root.append_child("sequenceParameters"), header);
  put_user_parameters(root.append_child("userParameters"), header);
  for (const char* section : {"subjectInformation", "studyInformation", "userParameters"}) {
    if (root.child(section).first_child().empty()) root.remove_child(section);
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

void rewrite_xml_header(ScanHeader& header, Index channels) {
  const bool is_from_vendors_file = header.is_from_vendors_file;
  header.xml.clear();
  header = parse_xml_header(format_xml_header(header, channels));
  header.is_from_vendors_file = is_from_vendors_file;
}

}  // namespace mrirecon
