#pragma once

#include <future>

#include "pipelines/job.hpp"
#include "primitives/tuning/tuning.hpp"

namespace mrirecon {

struct DeviceOptions {
  /// "auto", "cpu", "cuda" or "cuda:N".
  std::string device = "auto";
  /// The most to use of the memory of the device that is tried first.
  std::optional<double> memory_bytes = {};
  /// Forced variants, by primitive.
  std::map<std::string, std::string> variants = {};
};

/// Picks the device for a whole job, and fits the job into its memory. A GPU takes longer to start than a small scan to
/// reconstruct, so it starts in the background, as early as the choice is known.
class DeviceChoice {
 public:
  using OpenGpu = std::function<std::unique_ptr<Device>(int ordinal)>;

  explicit DeviceChoice(DeviceOptions options, Tuning tuning = {}, OpenGpu open_gpu = open_cuda);

  /// Lets `auto` decide, and refuses at once a job whose data do not fit the host.
  void consider(Job& job, const ScanSource& source, Journal& journal);

  /// Waits for the device, and may give the job smaller batches. Throws if a GPU was asked for and cannot serve.
  Device& settle(Job& job, const ScanSource& source, Journal& journal);

  /// The device, for work that is not a job. `auto` then means the CPU.
  Device& get();

 private:
  void fit_cpu(Job& job, const ScanSource& source, std::optional<double> limit);

  DeviceOptions options_;
  Tuning tuning_;
  OpenGpu open_gpu_;
  std::string reason_ = "asked for";
  std::future<std::unique_ptr<Device>> starting_;
  std::unique_ptr<Device> device_;
};

}  // namespace mrirecon
