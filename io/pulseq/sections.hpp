#pragma once

#include <map>
#include <string>
#include <vector>

#include "primitives/core/shape.hpp"

/// The text of a .seq file. Any blanks part its words, and # begins a comment.
namespace mrirecon::pulseq {

class Lines {
 public:
  Lines(std::string_view section, std::string_view text) : section_(section), rest_(text) {}

  /// Moves to the next line that has words, and returns false at the end.
  bool next();

  /// These take the line's next word. The numbers throw if it is none, or out of their range.
  std::string_view word();
  double number(double least = -1e15, double most = 1e15);
  std::int32_t whole(std::int32_t least = 0);
  /// Likewise, but only if it is this word.
  bool takes(std::string_view wanted);

  /// What is left of the line.
  [[nodiscard]] std::string_view rest() const { return line_; }
  /// Throws if anything is.
  void expect_end() const;

  [[noreturn]] void refuse(std::string_view fault) const;

 private:
  std::string_view section_;
  std::string_view rest_;
  std::string_view line_;
  Index row_ = 0;
};

/// A file cut at its headings, such as [BLOCKS]. The text must outlive this.
class Sections {
 public:
  explicit Sections(std::string_view text);

  [[nodiscard]] bool has(std::string_view name) const { return bodies_.contains(name); }
  /// There are none for a section that is missing.
  [[nodiscard]] Lines lines(std::string_view name) const { return {name, has(name) ? bodies_.at(name) : ""}; }

 private:
  std::map<std::string_view, std::string_view> bodies_;
};

}  // namespace mrirecon::pulseq
