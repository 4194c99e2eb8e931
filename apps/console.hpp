#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "recon/base/journal.hpp"

/// All that the program says goes to standard error, one line at a time, but for the text that `info` was asked for.
namespace mrirecon {

/// The text on one line, with no control characters: it may come from a scan or a file name.
std::string printable(std::string_view text);

/// Ends the program as a failure whose cause is printed.
struct AlreadySaid {};

std::string cause_of(const std::exception& error);

void print_note(std::string_view text);
void print_error(std::string_view text);

/// What a finished run has to say. A failed one says only why, so this waits for the end. `subject` begins the summary
/// and the warnings.
void print_outcome(const Journal& journal, std::string_view summary, const std::vector<std::filesystem::path>& written,
                   bool quiet, const std::string& subject = "");

/// Draws only on a terminal, and wipes itself away.
class ProgressBar {
 public:
  ProgressBar(std::string label, bool quiet);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(double fraction);

 private:
  std::string label_;
  bool enabled_;
  int percent_ = -1;
};

}  // namespace mrirecon
