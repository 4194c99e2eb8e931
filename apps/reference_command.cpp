#include "commands.hpp"

namespace mrirecon {

void run_reference(const Arguments& arguments) {
  using enum ReferenceFormat;
  const ReferenceFormat format = arguments.reference_format;
  const std::string text = format == markdown ? format_markdown(arguments.help)
                           : format == man    ? format_manual_page(arguments.help)
                           : format == bash   ? format_bash_completion(arguments.help)
                                              : format_open_recon_label();
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw Error("cannot write to standard output: {}", system_reason());
}

}  // namespace mrirecon
