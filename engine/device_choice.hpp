#pragma once

#include <future>

#include "engine/driver.hpp"
#include "primitives/tuning/tuning.hpp"

namespace mrirecon {

struct DeviceOptions {
  /// "auto", "cpu", "cuda" or "cuda:N".
  std::string device = "auto";
  /// The most to use of the memory of the device that is tried first.
  std::optional<double> memory_bytes = {};
  /// Forced variants, by primitive.
  std::map<std::string, std::string> variants = {};
  /// How many scans share the start of a GPU.
  Index scans = 1;
  /// If it is not null, a scan leaves its GPU here for the next, with the queues and the memory that it has set up.
  std::unique_ptr<Device>* kept_gpu = nullptr;
  /// This process among those that share the machine. Without an ordinal they take its GPUs in turn.
  int local_rank = 0;
  int local_ranks = 1;
};

/// For work whose size is not known beforehand, where "auto" means a GPU if there is one.
std::unique_ptr<Device> open_device(const std::string& name, const Tuning& tuning);

/// The memory that a job may plan with, on a device that several may share.
double usable_bytes(const Device& device, std::optional<double> limit, int sharers = 1);

/// Picks the device for a whole job, and fits the job into its memory. A GPU takes longer to start than a small scan to
/// reconstruct, so it starts in the background, as early as the choice is known.
class DeviceChoice {
 public:
  using OpenGpu = std::function<std::unique_ptr<Device>(int ordinal)>;

  explicit DeviceChoice(DeviceOptions options, Tuning tuning = {}, OpenGpu open_gpu = open_cuda,
                        std::function<int()> gpus = count_gpus);
  DeviceChoice(const DeviceChoice&) = delete;
  DeviceChoice& operator=(const DeviceChoice&) = delete;
  ~DeviceChoice();

  /// Lets `auto` decide, and refuses at once a job whose data do not fit the host. It gives the job its workers, and
  /// for the CPU it may make the batches smaller.
  void consider(Job& job, Journal& journal);

  /// Waits for the device, and fits the job into its memory. Throws if a GPU was asked for and cannot be used.
  Allotment settle(const Job& job, Journal& journal);

  /// The device, for work that is not a job. `auto` then means the CPU.
  Device& get();

 private:
  void start_gpu();
  /// Divides the memory among as many of the job's workers as it has room for.
  void share_out(const Job& job, double bytes, Reading reading);
  void fit_cpu(const Job& job, std::optional<double> limit, Reading reading);
  void fit_gpu(const Job& job, Journal& journal);
  /// Applies the tuning and the forced variants, on which a footprint depends.
  bool set_up(Device& device) const;

  DeviceOptions options_;
  Tuning tuning_;
  OpenGpu open_gpu_;
  std::function<int()> gpus_;
  /// The processes that use the same GPU.
  int gpu_sharers_ = 1;
  std::string reason_ = "asked for";
  std::future<std::unique_ptr<Device>> starting_;
  std::unique_ptr<Device> device_;
  bool is_gpu_ = false;
  Index solvers_ = 1;
  /// Of each of those.
  double budget_bytes_ = 0;
  Fit fit_{};
};

}  // namespace mrirecon
