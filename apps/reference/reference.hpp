#pragma once

#include <string>
#include <vector>

#include "engine/option.hpp"

/// The options of the program, written out for people, shells and scanners.
namespace mrirecon {

struct OptionHelp {
  /// With their dashes, the long one last. An operand has one name, without any.
  std::vector<std::string> names;
  /// It is empty for a flag.
  std::string value_name;
  std::string help;
  std::string default_text;
  std::string group;

  [[nodiscard]] bool is_operand() const { return !names.back().starts_with('-'); }
};

struct CommandHelp {
  /// It is empty for the reconstruction itself, which comes first.
  std::string name;
  std::string summary;
  std::vector<OptionHelp> options;
  std::string footer;
};

enum class ReferenceFormat { markdown, man, bash, open_recon };

inline Names<ReferenceFormat> names(ReferenceFormat /*tag*/) {
  using enum ReferenceFormat;
  return {{"markdown", markdown}, {"man", man}, {"bash", bash}, {"open-recon", open_recon}};
}

/// The words that a value can be, if its name lists them as {a,b} or a|b.
std::vector<std::string> words_of(const std::string& value_name);

std::string format_markdown(const std::vector<CommandHelp>& commands);
std::string format_manual_page(const std::vector<CommandHelp>& commands);
std::string format_bash_completion(const std::vector<CommandHelp>& commands);

/// The JSON that describes the server's container to Siemens' Open Recon, by its schema 1.1.0.
std::string format_open_recon_label();

}  // namespace mrirecon
