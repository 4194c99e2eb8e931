#include "io/twix/measurements.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::twix {
namespace {

std::string bytes_at(const File& file, std::uint64_t offset, std::uint64_t count) {
  if (offset > file.size() || count > file.size() - offset)
    throw Error("the Siemens file is truncated: it ends within a header; copy it from the scanner again");
  std::string bytes(count, '\0');
  file.read(offset, bytes.data(), count);
  return bytes;
}

}  // namespace

bool is_twix(const File& file) {
  if (file.size() < 12) return false;
  const std::string first = bytes_at(file, 0, 12);
  const auto count = value_at<std::uint32_t>(first.data(), 4);
  if (value_at<std::uint32_t>(first.data(), 0) == 0) return count > 0;
  // VB begins with its header: a length, the number of buffers, and the first one's name.
  return count > 0 && count <= 64 &&
         std::all_of(first.begin() + 8, first.end(), [](unsigned char letter) { return std::isalpha(letter) != 0; });
}

std::vector<Measurement> list_measurements(const File& file) {
  const std::string first = bytes_at(file, 0, 8);
  if (value_at<std::uint32_t>(first.data(), 0) != 0) return {{0, file.size(), true}};
  const auto count = value_at<std::uint32_t>(first.data(), 4);
  if (count > limits::twix_measurements)
    throw Error("the Siemens file claims {} measurements, and the limit is {}", count, limits::twix_measurements);
  constexpr std::size_t entry_bytes = 152;
  const std::string table = bytes_at(file, 8, count * entry_bytes);
  std::vector<Measurement> all;
  for (std::size_t entry = 0; entry < table.size(); entry += entry_bytes) {
    const auto begin = value_at<std::uint64_t>(table.data(), entry + 8);
    const auto length = value_at<std::uint64_t>(table.data(), entry + 16);
    if (begin < 8 + table.size() || begin + length < begin)
      throw Error("the Siemens file is damaged: its table of measurements makes no sense");
    // XA leaves the length at 0.
    all.push_back({begin, length > 0 ? begin + length : file.size(), false});
  }
  return all;
}

std::uint64_t first_block(const File& file, const Measurement& measurement) {
  const auto length = value_at<std::uint32_t>(bytes_at(file, measurement.begin, 4).data(), 0);
  if (length < 8 || length > limits::header_bytes)
    throw Error("the Siemens file claims a header of {} bytes, and the limit is {}", length, limits::header_bytes);
  return measurement.begin + length;
}

Protocol read_protocol(const File& file, const Measurement& measurement) {
  const std::string header = bytes_at(file, measurement.begin, first_block(file, measurement) - measurement.begin);
  std::map<std::string_view, std::string_view> buffers{{"Meas", {}}, {"MeasYaps", {}}};
  std::string_view rest = std::string_view(header).substr(8);
  for (auto left = value_at<std::uint32_t>(header.data(), 4); left > 0; --left) {
    const std::string_view name = rest.substr(0, rest.find('\0'));
    const std::size_t start = name.size() + 5;
    if (start > rest.size() || value_at<std::uint32_t>(rest.data(), start - 4) > rest.size() - start)
      throw Error("the Siemens file is damaged: a buffer runs past the end of its header");
    const std::string_view text = rest.substr(start, value_at<std::uint32_t>(rest.data(), start - 4));
    if (buffers.contains(name)) buffers[name] = text;
    rest.remove_prefix(start + text.size());
  }
  for (const auto& buffer : buffers) {
    if (buffer.second.empty()) throw Error("the Siemens file lacks its protocol: its header has no {}", buffer.first);
  }
  return {Yaps(buffers["MeasYaps"]), XProtocol(std::string(buffers["Meas"]))};
}

}  // namespace mrirecon::twix
