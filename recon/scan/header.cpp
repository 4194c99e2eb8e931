#include "recon/scan/header.hpp"

#include <charconv>

#include "primitives/core/error.hpp"

namespace mrirecon {

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole = parsed.ec == std::errc{} && parsed.ptr == text.data() + text.size();
  return is_whole && std::abs(value) < 1e15 ? std::optional(value) : std::nullopt;
}

std::optional<double> ScanHeader::positive(std::string_view name) const {
  const std::optional<double> value = parse_number(detail(name));
  return value > 0 ? value : std::nullopt;
}

std::optional<double> ScanHeader::user_number(const std::string& name) const {
  const auto found = user_parameters.find(name);
  return found == user_parameters.end() ? std::nullopt : parse_number(found->second);
}

void EncodingSpace::require(Numbers group) const {
  if (unreadable.contains(group)) throw Error("{}", unreadable.at(group));
}

double ScanHeader::line_spacing_ms(Index encoding_space) const {
  const Trapezoid& gradient = encodings[encoding_space].trapezoid;
  return echo_spacing_ms > 0 ? *echo_spacing_ms : gradient.flat_top_us > 0 ? gradient.length_us() / 1000 : 0;
}

}  // namespace mrirecon
