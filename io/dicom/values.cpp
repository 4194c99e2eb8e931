#include "io/dicom/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "io/hashes.hpp"
#include "io/utf8.hpp"

namespace mrirecon::dicom {
namespace {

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

std::string uid_of(__uint128_t uuid, unsigned version) {
  // The bits of the version, and those of RFC 9562's variant.
  uuid = (uuid & ~(__uint128_t{0xF000C} << 60U)) | __uint128_t{version << 16U | 8U} << 60U;
  return fmt::format("2.25.{}", uuid);
}

}  // namespace

std::string text(const std::string& bytes, std::size_t most) {
  std::string value = valid_utf8(bytes);
  // A backslash would start another value.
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

std::string date(const std::string& written) {
  std::string found = digits(written, "9999-99-99");
  if (found.empty()) return "";
  const int number = std::stoi(found);
  const std::chrono::year_month_day day = std::chrono::year(number / 10000) / (number / 100 % 100) / (number % 100);
  return day.ok() && number >= 10000000 ? found : "";
}

std::string time(const std::string& written) {
  std::string found = digits(written, "99:99:99");
  return !found.empty() && found.substr(0, 2) < "24" && found[2] < '6' && found.substr(4) <= "60" ? found : "";
}

std::string time_of_day(double milliseconds) {
  const double seconds = milliseconds / 1000;
  if (!(seconds >= 0 && seconds < 86400)) return "";
  const auto minutes = static_cast<int>(seconds / 60);
  return fmt::format("{:02}{:02}{:07.4f}", minutes / 60, minutes % 60, seconds - 60 * minutes);
}

std::string decimal(double value) { return fmt::format("{:.9g}", value); }

bool is_uid(const std::string& uid) {
  bool valid = uid.size() > 2 && uid.size() <= 64 && uid.find_first_not_of("0123456789.") == std::string::npos &&
               uid[0] > '0' && uid[0] < '3' && uid[1] == '.' && uid.back() != '.';
  for (std::size_t i = 1; valid && i + 1 < uid.size(); ++i) {
    valid = uid[i] != '.' || (uid[i + 1] != '.' && (uid[i + 1] != '0' || i + 2 == uid.size() || uid[i + 2] == '.'));
  }
  return valid;
}

std::string fresh_uid() {
  std::random_device random;
  __uint128_t uuid = 0;
  for (int i = 0; i < 4; ++i) uuid = uuid << 32U | random();
  return uid_of(uuid, 4);
}

std::string uid_named(const std::string& name) { return uid_of(stable_hash(name), 8); }

}  // namespace mrirecon::dicom
