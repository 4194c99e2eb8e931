#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "primitives/core/complex.hpp"
#include "support/folder.hpp"
#include "support/nifti_file.hpp"

namespace mrirecon::test {

/// Runs the program as a user does.
class CommandTest : public InFolder {
 protected:
  static std::string program() { return std::filesystem::read_symlink("/proc/self/exe").replace_filename("mrirecon"); }

  /// Returns the exit status. `before` is shell text that precedes the program.
  int mrirecon(const std::string& words, const std::string& before = "") {
    return shell(fmt::format("{} '{}' {}", before, program(), words));
  }

  int shell(const std::string& text) {
    const std::string command =
        fmt::format("cd '{}' && export XDG_CACHE_HOME=$PWD/cache && ({}) 2>&1", at("").string(), text);
    FILE* pipe = popen(command.c_str(), "r");
    said_.clear();
    for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) said_ += static_cast<char>(letter);
    const int status = pclose(pipe);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void simulate_scan(const std::string& words = "-o scan.h5") {
    ASSERT_EQ(mrirecon("simulate --matrix 40x48 --coils 4 --snr 1000 " + words), 0) << said_;
  }

  void expect_refusal(const std::string& words, const std::string& cause, int status = 1,
                      const std::string& before = "") {
    const auto files = listing();
    EXPECT_EQ(mrirecon(words, before), status) << words;
    EXPECT_THAT(said_, testing::HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(said_, '\n'), 1) << said_;
    EXPECT_EQ(listing(), files);
  }

  std::vector<Complex> magnitudes(const std::string& name) {
    std::vector<Complex> values;
    for (const float value : NiftiFile(at(name)).values()) values.push_back({value, 0});
    return values;
  }

  std::string said_;
};

}  // namespace mrirecon::test
