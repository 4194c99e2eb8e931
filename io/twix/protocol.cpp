#include "io/twix/protocol.hpp"

#include <algorithm>
#include <charconv>

#include "io/mrd/xml.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/header.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::twix {
namespace {

constexpr std::string_view blanks = " \t\r\n";

std::string_view trimmed(std::string_view text, std::string_view letters = blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

/// As UTF-8 without control characters, which XML cannot hold.
std::string plain_text(std::string_view latin1) {
  std::string text(latin1.substr(0, 1024));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter % 128 < 32 || letter == 127; }, ' ');
  return xml::to_utf8(std::string(trimmed(text)), "ISO-8859-1");
}

/// What stands between a pair of braces.
struct Group {
  std::string_view name;
  std::vector<std::string_view> values;
  std::vector<Group> groups;
  /// The one group, if any, that describes the elements of an array.
  std::vector<Group> defaults;
};

class GroupParser {
 public:
  explicit GroupParser(std::string_view text) : rest_(text) {}

  Group parse() {
    next();
    return group({}, 0);
  }

 private:
  /// A brace, a tag, a string with its quotation marks, or a word. It is empty at the end.
  std::string_view next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
    if (rest_.empty() || ++tokens_ > most_tokens) return {};
    std::size_t length = 1;
    if (rest_[0] == '<') {
      length = std::min(rest_.find('>'), rest_.size() - 1) + 1;
    } else if (rest_[0] == '"') {
      // A quotation mark inside a name is not always doubled, so only one before a blank or a brace closes.
      const auto closes = [&](std::size_t i) {
        return rest_[i] == '"' &&
               (i + 1 == rest_.size() || rest_[i + 1] == '}' || blanks.find(rest_[i + 1]) < blanks.size());
      };
      while (length < rest_.size() && !closes(length++)) continue;
    } else if (rest_[0] != '{' && rest_[0] != '}') {
      length = std::min(rest_.find_first_of(" \t\r\n{}<"), rest_.size());
    }
    return std::exchange(rest_, rest_.substr(length)).substr(0, length);
  }

  Group group(std::string_view name, int depth) {
    if (depth > 16) throw Error("the Siemens protocol is damaged: a parameter nests too deeply");
    Group made{name};
    // A tag such as <Precision> owns the next value or group, and a tag with a name opens a group.
    std::string_view tag;
    std::string_view next_name;
    for (std::string_view token = next(); !token.empty() && token != "}"; token = next()) {
      if (token[0] == '<') {
        const std::size_t quote = token.find('"');
        if (quote == std::string_view::npos) tag = token;
        if (quote != std::string_view::npos) next_name = trimmed(token.substr(quote), "\">");
        continue;
      }
      if (token == "{") {
        Group inner = group(std::exchange(next_name, {}), depth + 1);
        if (tag == "<Default>")
          made.defaults = {std::move(inner)};
        else if (tag.empty())
          made.groups.push_back(std::move(inner));
      } else if (tag.empty()) {
        made.values.push_back(token.size() > 1 && token[0] == '"' ? token.substr(1, token.size() - 2) : token);
      }
      tag = {};
    }
    return made;
  }

  static constexpr int most_tokens = 1 << 17;
  std::string_view rest_;
  int tokens_ = 0;
};

double first_number(const Group& group) {
  return group.values.empty() ? 0 : parse_number(group.values.front()).value_or(0);
}

}  // namespace

Yaps::Yaps(std::string_view text) {
  constexpr std::size_t most_keys = 1 << 17;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (const std::size_t equals = line.find('='); equals != std::string_view::npos)
      values_.emplace(trimmed(line.substr(0, equals)), trimmed(line.substr(equals + 1)));
    if (values_.size() > most_keys) throw Error("the Siemens protocol is past the limit of {} entries", most_keys);
  }
}

double Yaps::number(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return 0;
  const std::string_view word = trimmed(std::string_view(found->second).substr(0, found->second.find('#')));
  std::uint32_t bits = 0;
  if (word.starts_with("0x") && std::from_chars(word.begin() + 2, word.end(), bits, 16).ptr == word.end()) return bits;
  if (const auto value = parse_number(word)) return *value;
  throw Error("the Siemens protocol is damaged: its {} is no number", key);
}

std::string Yaps::text(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? "" : plain_text(trimmed(found->second, "\""));
}

std::string_view XProtocol::find(std::string_view section, std::string_view name) const {
  std::string_view rest = text_;
  for (const std::string_view each : {section, name}) {
    const std::string tag = fmt::format(".\"{}\">", each);
    const std::size_t place = rest.find(tag);
    if (place == std::string_view::npos) return {};
    rest.remove_prefix(place + tag.size());
  }
  return rest;
}

std::string XProtocol::text(std::string_view section, std::string_view name) const {
  const Group found = GroupParser(find(section, name)).parse();
  return found.values.empty() ? "" : plain_text(found.values.front());
}

double XProtocol::number(std::string_view section, std::string_view name) const {
  return first_number(GroupParser(find(section, name)).parse());
}

std::vector<Complex> XProtocol::raw_data_corrections() const {
  // This is an array of coil selections, each an array of channels, whose members are named only in the default.
  const Group selections = GroupParser(find("YAPS", "CoilSelects")).parse();
  if (selections.groups.empty() || selections.defaults.empty() || selections.defaults[0].defaults.empty()) return {};
  const std::vector<Group>& members = selections.defaults[0].defaults[0].groups;
  std::vector<Complex> factors;
  for (const Group& channel : selections.groups[0].groups) {
    const auto part = [&](std::string_view name) {
      const std::size_t place = std::ranges::find(members, name, &Group::name) - members.begin();
      return place < std::min(members.size(), channel.groups.size())
                 ? static_cast<float>(first_number(channel.groups[place]))
                 : 0;
    };
    const Complex factor{part("dRawDataCorrectionFactorRe"), part("dRawDataCorrectionFactorIm")};
    if (power(factor) == 0) break;
    factors.push_back(factor);
  }
  return factors;
}

bool Protocol::is_pulseq() const {
  return xml::lower_case(yaps.text("tSequenceFileName")).find("pulseq") != std::string::npos;
}

std::vector<std::string> Protocol::coil_names() const {
  std::map<double, std::string> by_channel;
  for (const char* list : {"sCoilSelectMeas.aRxCoilSelectData[0]", "asCoilSelectMeas[0]"}) {
    for (Index i = 0; i < limits::channels; ++i) {
      const std::string entry = fmt::format("{}.asList[{}].", list, i);
      const std::string element = yaps.text(entry + "sCoilElementID.tElement");
      if (element.empty()) break;
      const double converter = yaps.number(entry + "lADCChannelConnected");
      by_channel[converter > 0 ? converter : yaps.number(entry + "lRxChannelConnected")] =
          fmt::format("{}:{}:{}", yaps.text(entry + "sCoilElementID.tCoilID"),
                      yaps.number(entry + "sCoilElementID.lCoilCopy"), element);
    }
  }
  std::vector<std::string> names;
  names.reserve(by_channel.size());
  for (auto& entry : by_channel) names.push_back(std::move(entry.second));
  return names;
}

}  // namespace mrirecon::twix
