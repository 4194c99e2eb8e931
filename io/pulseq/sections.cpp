#include "io/pulseq/sections.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/scan/header.hpp"

namespace mrirecon::pulseq {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

void skip_blanks(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
}

}  // namespace

bool Lines::next() {
  while (!rest_.empty()) {
    line_ = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
    line_ = line_.substr(0, line_.find('#'));
    skip_blanks(line_);
    if (line_.empty()) continue;
    while (is_blank(line_.back())) line_.remove_suffix(1);
    ++row_;
    return true;
  }
  return false;
}

std::string_view Lines::word() {
  const std::string_view taken = line_.substr(0, std::ranges::find_if(line_, is_blank) - line_.begin());
  line_.remove_prefix(taken.size());
  skip_blanks(line_);
  return taken;
}

bool Lines::takes(std::string_view wanted) {
  const std::string_view before = line_;
  if (word() == wanted) return true;
  line_ = before;
  return false;
}

double Lines::number(double least, double most) {
  if (line_.empty()) refuse("lacks a column");
  const std::optional<double> value = parse_number(word());
  if (!value) refuse("has other text where a number belongs");
  if (*value < least || *value > most) refuse(fmt::format("has {} where {} to {} belongs", *value, least, most));
  return *value;
}

std::int32_t Lines::whole(std::int32_t least) {
  const double value = number(least, INT32_MAX);
  if (value != std::floor(value)) refuse("has a fraction where a whole number belongs");
  return static_cast<std::int32_t>(value);
}

void Lines::expect_end() const {
  if (!line_.empty()) refuse("has more columns than its version of the format");
}

void Lines::refuse(std::string_view fault) const {
  throw Error("the Pulseq sequence is damaged or truncated: row {} of [{}] {}", row_, section_, fault);
}

Sections::Sections(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string_view* open = nullptr;
  for (std::size_t at = text.find('['); at != std::string_view::npos; at = text.find('[', at + 1)) {
    std::size_t start = at;
    while (start > 0 && is_blank(text[start - 1])) --start;
    const std::size_t length = text.substr(at, 32).find(']');
    if ((start > 0 && text[start - 1] != '\n') || length == std::string_view::npos) continue;
    if (open != nullptr) open->remove_suffix(std::min(text.size() - start, open->size()));
    const auto entry = bodies_.emplace(text.substr(at + 1, length - 1), text.substr(at + length + 1));
    if (!entry.second || bodies_.size() > 64) throw Error("the Pulseq sequence is damaged: a section comes twice");
    open = &entry.first->second;
  }
}

}  // namespace mrirecon::pulseq
