#pragma once

#include "io/mrd/message_reader.hpp"
#include "io/mrd/wire.hpp"

/// The bytes of MRD v1 messages.
namespace mrirecon {

/// A config text, a header or a text.
std::string text_message(MessageId id, std::string_view text);
std::string config_name_message(std::string name);
std::string response_message(std::uint64_t correlation, std::string_view text);
std::string close_message();
std::string acquisition_message(const Acquisition& readout, std::uint32_t number);
std::string image_message(wire::Image header, std::string_view attributes, std::string_view pixels);

using Attributes = std::map<std::string, std::string>;

/// The XML attributes of an image of a series, with some more.
std::string image_attributes(const Series& series, const ImageLabel& label, const Attributes& more = {});

/// The first value of each attribute.
Attributes parse_attributes(const std::string& xml);

}  // namespace mrirecon
