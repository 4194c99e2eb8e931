#include "io/tuning_cache.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/outputs.hpp"
#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, kind, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, primitive, problem, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceTuning, hardware, timings, slowness, start_seconds)

namespace {

namespace fs = std::filesystem;

/// The release that began this format. It is part of the key, so that a tuning serves later releases too.
constexpr const char* format_since = "0.1.0";

/// That release and the hardware. The driver lists the GPUs, so that finding them does not cost a context.
std::string machine_key() {
  std::set<std::string> gpus;
  std::error_code ignored;
  for (const fs::path& gpu : fs::directory_iterator("/proc/driver/nvidia/gpus", ignored)) {
    std::string model;
    std::getline(std::ifstream(gpu / "information"), model);
    gpus.insert(model);
  }
  std::string key = fmt::format("{}; {}", format_since, open_cpu()->hardware());
  for (const std::string& gpu : gpus) key += "; " + gpu;
  return key;
}

std::optional<DeviceTuning> read_device(const nlohmann::json& file, const char* name) {
  if (!file.contains(name)) return std::nullopt;
  auto tuning = file.at(name).get<DeviceTuning>();
  const auto positive = [](const auto& entry) { return entry.second > 0; };
  const auto sound = [&](const Timing& timing) {
    return timing.problem.size > 0 && std::ranges::all_of(timing.seconds, positive);
  };
  if (tuning.start_seconds < 0 || !std::ranges::all_of(tuning.slowness, positive) ||
      !std::ranges::all_of(tuning.timings, sound)) {
    return std::nullopt;
  }
  return tuning;
}

}  // namespace

fs::path tuning_file() {
  const auto variable = [](const char* name) {
    return fs::path(std::getenv(name) == nullptr ? "" : std::getenv(name));
  };
  const fs::path cache =
      variable("XDG_CACHE_HOME").is_absolute() ? variable("XDG_CACHE_HOME") : variable("HOME") / ".cache";
  if (!cache.is_absolute()) return {};
  return cache / "mrirecon" / fmt::format("tuning-{:016x}.json", std::hash<std::string>{}(machine_key()));
}

Tuning load_tuning(const fs::path& path) {
  try {
    if (!is_regular_file(path) || file_size(path) > (1U << 20)) return {};
    const auto file = nlohmann::json::parse(std::ifstream(path));
    if (file.at("format") != 1 || file.at("machine") != machine_key()) return {};
    return {read_device(file, "cpu"), read_device(file, "gpu")};
  } catch (const std::exception&) {
    return {};
  }
}

void save_tuning(const fs::path& path, const Tuning& tuning) {
  if (path.empty()) throw Error("neither XDG_CACHE_HOME nor HOME names a folder");
  nlohmann::json file{{"format", 1}, {"machine", machine_key()}};
  if (tuning.cpu) file["cpu"] = *tuning.cpu;
  if (tuning.gpu) file["gpu"] = *tuning.gpu;
  create_directories(path.parent_path());
  Outputs outputs({});
  write_file(outputs.stage(path), file.dump(1));
  outputs.commit();
}

}  // namespace mrirecon
