#include "io/mrd/message_writer.hpp"

#include <ismrmrd/meta.h>

#include <pugixml.hpp>
#include <sstream>

#include "io/files.hpp"

namespace mrirecon {
namespace {

template <class... Fields>
std::string joined(const Fields&... fields) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  return bytes;
}

}  // namespace

std::string text_message(MessageId id, std::string_view text) {
  return joined(id, static_cast<std::uint32_t>(text.size())).append(text);
}

std::string config_name_message(std::string name) {
  name.resize(1023);
  return joined(MessageId::config_name).append(name).append(1, '\0');
}

std::string response_message(std::uint64_t correlation, std::string_view text) {
  return joined(MessageId::response, correlation, std::uint64_t{text.size()}).append(text);
}

std::string close_message() { return joined(MessageId::close); }

std::string acquisition_message(const Acquisition& readout, std::uint32_t number) {
  return joined(MessageId::acquisition, wire::pack(readout.header, number))
      .append(bytes_of(readout.trajectory))
      .append(bytes_of(readout.samples));
}

std::string image_message(wire::Image header, std::string_view attributes, std::string_view pixels) {
  header.attribute_string_len = attributes.size();
  return joined(MessageId::image, header, std::uint64_t{attributes.size()}).append(attributes).append(pixels);
}

std::string image_attributes(const Series& series, const ImageLabel& label, const Attributes& more) {
  ISMRMRD::MetaContainer meta;
  meta.set("DataRole", series.is_quantitative() ? "Quantitative" : "Image");
  meta.set("SeriesDescriptionAdditional", series.description.c_str());
  meta.set("SequenceDescriptionAdditional", series.description.c_str());
  meta.set("ImageProcessingHistory", "MRIRECON");
  if (series.is_quantitative()) meta.set("Units", series.units.c_str());
  if (label.echo_time_ms) meta.set("EchoTime", *label.echo_time_ms);
  if (label.inversion_time_ms) meta.set("InversionTime", *label.inversion_time_ms);
  for (const auto& attribute : more) meta.set(attribute.first.c_str(), attribute.second.c_str());
  meta.set("Keep_image_geometry", 1L);
  for (int axis = 0; axis < 3; ++axis) {
    meta.append("ImageRowDir", label.geometry.directions.x[axis]);
    meta.append("ImageColumnDir", label.geometry.directions.y[axis]);
  }
  std::ostringstream text;
  ISMRMRD::serialize(meta, text);
  return text.str();
}

Attributes parse_attributes(const std::string& xml) {
  pugi::xml_document document;
  document.load_string(xml.c_str());
  Attributes attributes;
  for (const pugi::xml_node& node : document.document_element())
    attributes.emplace(node.child_value("name"), node.child_value("value"));
  return attributes;
}

}  // namespace mrirecon
