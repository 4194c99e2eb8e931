#pragma once

#include <future>

#include "pipelines/job.hpp"

namespace mrirecon {

/// Turns --device into a device. A GPU takes longer to start than a small scan to reconstruct, so it starts in the
/// background, as early as the choice is known.
class DeviceChoice {
 public:
  explicit DeviceChoice(std::string request);

  /// Lets `auto` decide. Without this call it means the CPU.
  void consider(const Job& job);

  /// Waits for the device. Throws if a GPU was asked for and cannot serve.
  Device& get(Journal& journal);

 private:
  void start_gpu(int ordinal);

  std::string request_;
  double needed_bytes_ = 0;
  std::future<std::unique_ptr<Device>> starting_;
  std::unique_ptr<Device> device_;
};

}  // namespace mrirecon
