#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "primitives/core/complex.hpp"

/// The two kinds of text in the header of a Siemens measurement. Both leave zeros out.
namespace mrirecon::twix {

/// The `key = value` lines of the buffer MeasYaps.
class Yaps {
 public:
  explicit Yaps(std::string_view text);

  /// 0 for a key that is missing. Throws if the value is no number.
  [[nodiscard]] double number(const std::string& key) const;
  [[nodiscard]] std::string text(const std::string& key) const;

 private:
  std::map<std::string, std::string> values_;
};

/// The nested parameters of the buffer Meas. Only those that are asked for are parsed, so that a new tag or a stray
/// quotation mark elsewhere does no harm. A name recurs in several sections, such as YAPS and DICOM.
class XProtocol {
 public:
  explicit XProtocol(std::string text) : text_(std::move(text)) {}

  /// A parameter's first value, which is empty or 0 if there is none.
  [[nodiscard]] std::string text(std::string_view section, std::string_view name) const;
  [[nodiscard]] double number(std::string_view section, std::string_view name) const;

  /// By channel: the factors for readouts that the receiver took at a lower gain.
  [[nodiscard]] std::vector<Complex> raw_data_corrections() const;

 private:
  /// The text from the parameter's opening brace on, or nothing.
  [[nodiscard]] std::string_view find(std::string_view section, std::string_view name) const;

  std::string text_;
};

struct Protocol {
  Yaps yaps;
  XProtocol meas;

  [[nodiscard]] bool is_pulseq() const;
  /// The receive coils' elements in the order of the channels.
  [[nodiscard]] std::vector<std::string> coil_names() const;
};

}  // namespace mrirecon::twix
