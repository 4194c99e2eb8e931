#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "commands.hpp"
#include "console.hpp"
#include "data/simulate.hpp"
#include "engine/cost.hpp"
#include "engine/driver.hpp"
#include "io/files.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "io/outputs.hpp"
#include "io/tuning_cache.hpp"
#include "primitives/tuning/timings.hpp"

namespace mrirecon {
namespace {

/// Runs this program again, and throws if that fails.
void run_self(std::vector<std::string> words) {
  words.insert(words.begin(), "mrirecon");
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t silence;
  posix_spawn_file_actions_init(&silence);
  posix_spawn_file_actions_addopen(&silence, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = posix_spawn(&child, "/proc/self/exe", &silence, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&silence);
  if (status != 0 || waitpid(child, &status, 0) != child || status != 0) throw Error("a trial run failed");
}

/// How much longer a whole process takes on a tiny scan with the GPU than without. Much of that is spent loading and
/// exiting, and is shorter while another process holds the GPU, so it cannot be timed from inside this one.
std::optional<double> gpu_start_seconds(const std::string& gpu) {
  const auto cpu = open_cpu();
  Outputs scratch({});
  const std::filesystem::path scan = scratch.stage(std::filesystem::temp_directory_path() / "mrirecon-trial.h5");
  write_mrd_scan(scan, *simulate(*cpu, {.trajectory = TrajectoryKind::radial, .matrix = {32, 32, 1}, .coils = 4}).scan);
  const auto seconds_on = [&](const std::string& device) {
    return median_seconds(
        *cpu,
        [&] {
          run_self({scan, "--device", device, "-o", sibling(scan, ".nii")});
        },
        0, 3);
  };
  try {
    return std::max(0.0, seconds_on(gpu) - seconds_on("cpu"));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Corrects the cost model by a reconstruction of each kind.
void measure_slowness(Device& device, DeviceTuning& tuning) {
  for (const TrajectoryKind kind : {TrajectoryKind::cartesian, TrajectoryKind::radial}) {
    for (const Shape matrix : {Shape{256, 256, 1}, {64, 64, 64}}) {
      const Simulation simulation = simulate(device, {.trajectory = kind,
                                                      .matrix = matrix,
                                                      .coils = matrix.z > 1 ? 8 : 16,
                                                      .readouts = matrix.z > 1 ? 1024 : 128,
                                                      .snr = 0});
      const SideInputs inputs{&simulation.coil_maps};
      Journal journal;
      const Job job = plan_job(*simulation.scan, {.iterations = 20, .tolerance = 0}, inputs, journal);
      double fastest = INFINITY;
      for (int trial = 0; trial < 2; ++trial) {
        journal.stage_seconds.clear();
        reconstruct(*simulation.scan, job, inputs, device, journal, {[](Index, Index, Index, auto) {}});
        double seconds = 0;
        for (const char* stage : {"coil_maps", "plan", "adjoint", "solve", "check"})
          seconds += journal.stage_seconds[stage];
        fastest = std::min(fastest, seconds);
      }
      const DeviceTuning plain;
      const double work = fit_memory(job, *open_cpu()).footprint.seconds;
      tuning.slowness[kind_of(job)] =
          fastest / (device.is_cpu() ? predict_cpu_seconds(job, work, &plain) : predict_gpu_seconds(job, work, &plain));
    }
  }
}

void print_tuning(const Device& device, const DeviceTuning& tuning) {
  fmt::print("{}: {}; {:.0f} GiB; {:.2f} s to start\n", device.name(), tuning.hardware,
             static_cast<double>(device.available_bytes()) / 0x1p30, tuning.start_seconds);
  for (const Timing& timing : tuning.timings) {
    std::vector<std::pair<std::string, double>> ranked(timing.seconds.begin(), timing.seconds.end());
    std::ranges::sort(ranked, {}, &std::pair<std::string, double>::second);
    fmt::print("  {:<12}{:<20}{:>9.0f} ", timing.primitive, timing.problem.kind, timing.problem.size);
    for (const auto& variant : ranked) fmt::print(" {} {:.3g} ms;", variant.first, 1000 * variant.second);
    fmt::print("\n");
  }
  for (const auto& entry : tuning.slowness)
    fmt::print("  {} takes {:.2f} times the modelled time\n", entry.first, entry.second);
  std::fflush(stdout);
}

DeviceTuning tune(Device& device, double start_seconds, bool quiet) {
  DeviceTuning tuning{device.hardware(), time_variants(device), {}, start_seconds};
  device.choices().timings = tuning.timings;
  measure_slowness(device, tuning);
  if (!quiet) print_tuning(device, tuning);
  return tuning;
}

}  // namespace

void run_tune(const Arguments& arguments) {
  const std::string& request = arguments.placement.device;
  const std::string gpu = request == "auto" ? "cuda" : request;
  Journal journal;
  Tuning tuning = load_tuning(tuning_file());
  if (request != "cpu") {
    const std::optional<double> start_seconds = gpu_start_seconds(gpu);
    try {
      DeviceChoice choice({gpu});
      Device& device = choice.get();
      if (!start_seconds) throw Error("a trial reconstruction on {} failed", device.name());
      tuning.gpu = tune(device, *start_seconds, arguments.quiet);
    } catch (const Error& error) {
      if (request != "auto") throw;
      if (!arguments.quiet) fmt::print("No GPU is tuned: {}\n", error.what());
    }
  }
  if (!request.starts_with("cuda")) tuning.cpu = tune(*open_cpu(), 0, arguments.quiet);

  std::vector<std::filesystem::path> written;
  try {
    save_tuning(tuning_file(), tuning);
    written.push_back(tuning_file());
  } catch (const std::exception& error) {
    journal.warn("cache", fmt::format("the tuning cannot be kept, so runs stay untuned: {}", error.what()));
  }
  print_outcome(journal, "", written, arguments.quiet);
}

}  // namespace mrirecon
