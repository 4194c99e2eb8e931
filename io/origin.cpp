#include "io/origin.hpp"

#include <algorithm>

#include "io/cfl/cfl.hpp"
#include "io/mrd/message_reader.hpp"
#include "io/mrd/mrd_file.hpp"
#include "io/mrd/xml_header.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

Origin origin_of_scan(const std::string& xml) {
  return parse_xml_header(xml).vendor == "mrirecon" ? Origin::simulate : Origin::unknown;
}

Origin origin_of_stream(const File& file) {
  std::uint64_t position = 0;
  MessageReader reader(
      [&](void* to, std::size_t bytes) { file.read(std::exchange(position, position + bytes), to, bytes); });
  std::string xml;
  for (Message message = reader.next(); message.id != MessageId::close; message = reader.next()) {
    if (message.id == MessageId::acquisition) return origin_of_scan(xml);
    if (message.id == MessageId::waveform || message.id == MessageId::array) return Origin::unknown;
    if (message.id == MessageId::header) xml = std::move(message.text);
    position += message.payload_bytes;
  }
  return position == file.size() ? Origin::derived : Origin::unknown;
}

Origin origin_of_hdf5(const std::filesystem::path& path) {
  const Hdf5Outline outline = outline_of_hdf5(path);
  const auto holds_only = [&](std::string_view content) {
    return std::ranges::all_of(outline.links, [&](const std::string& name) {
      return name == "dataset" || name == "dataset/xml" || name.starts_with(content);
    });
  };
  if (holds_only("dataset/image_")) return Origin::derived;
  return holds_only("dataset/data") ? origin_of_scan(outline.xml) : Origin::unknown;
}

Origin origin_of_array(const std::filesystem::path& path) {
  const std::string creator = cfl::read_creator(path);
  for (const Origin origin : {Origin::derived, Origin::simulate, Origin::convert}) {
    if (creator == creator_of(origin)) return origin;
  }
  return Origin::unknown;
}

}  // namespace

const char* creator_of(Origin origin) {
  return origin == Origin::simulate ? "mrirecon simulate" : origin == Origin::convert ? "mrirecon convert" : "mrirecon";
}

Origin origin_of(const std::filesystem::path& path) try {
  const File file = File::open(path);
  if (file.size() == 0) return Origin::derived;
  if (cfl::names_array(path)) return origin_of_array(path);
  // No other container can hold a readout in so few bytes.
  if (file.size() < sizeof(wire::Readout)) return Origin::derived;
  std::string first(8, '\0');
  file.read(0, first.data(), first.size());
  if (is_hdf5(path)) return origin_of_hdf5(path);
  if (MessageReader::can_begin(first)) return origin_of_stream(file);
  constexpr std::string_view results[] = {".nii", ".nii.gz", ".nrrd", ".png", ".json", ".bval", ".bvec"};
  // A report may have any ending. MRD v2 in its text form begins with a brace too, but has no line break after it.
  // The tables of the breathing and of a simulated schedule, and the page of a report, are told by their first words.
  const bool is_result = std::ranges::count(results, ending_of(path)) > 0 || first.starts_with("{\n") ||
                         first == "slice\tti" || first == "flip_deg" || first == "<!DOCTYP";
  return is_result && first.find("yardl") == std::string::npos ? Origin::derived : Origin::unknown;
} catch (const Error&) {
  return Origin::unknown;
}

}  // namespace mrirecon
