#include "console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace mrirecon {
namespace {

void say(std::string_view kind, std::string_view text) {
  std::fputs(fmt::format("mrirecon: {}{}\n", kind, printable(text)).c_str(), stderr);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(
      line, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, ' ');
  return line;
}

std::string cause_of(const std::exception& error) {
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  return is_memory ? "out of memory; `mrirecon info` shows how much the scan needs" : error.what();
}

void print_note(std::string_view text) { say("", text); }

void print_error(std::string_view text) { say("error: ", text); }

void print_outcome(const Journal& journal, std::string_view summary, const std::vector<std::filesystem::path>& written,
                   bool quiet, const std::string& subject) {
  if (!quiet && !summary.empty()) say("", subject + std::string(summary));
  for (const auto& warning : journal.warnings) say("warning: ", subject + warning.second);
  if (quiet) return;
  const auto is_dicom = [](const std::filesystem::path& path) { return path.extension() == ".dcm"; };
  for (const std::filesystem::path& path : written) {
    if (!is_dicom(path)) say("wrote ", path.string());
  }
  const auto first = std::ranges::find_if(written, is_dicom);
  if (first == written.end()) return;
  const auto count = std::ranges::count_if(written, is_dicom);
  say("wrote ", fmt::format("{} DICOM {} to {}/", count, count == 1 ? "file" : "files", first->parent_path().string()));
}

ProgressBar::ProgressBar(std::string label, bool quiet)
    : label_(std::move(label)), enabled_(!quiet && isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (percent_ >= 0) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double fraction) {
  constexpr int width = 40;
  const auto percent = static_cast<int>(100 * fraction);
  if (!enabled_ || percent <= percent_) return;
  percent_ = percent;
  std::fputs(
      fmt::format("\r{} [{:<{}}] {:3}%", label_, std::string(percent * width / 100, '#'), width, percent).c_str(),
      stderr);
}

}  // namespace mrirecon
