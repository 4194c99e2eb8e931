#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace mrirecon {

struct Address {
  std::string host = "127.0.0.1";
  int port = 9002;
};

struct ServerOptions {
  std::filesystem::path raw_folder;
  int connections = 32;
  std::optional<double> memory_bytes;
  double idle_seconds = 300;
  double solve_seconds = 600;
};

}  // namespace mrirecon
