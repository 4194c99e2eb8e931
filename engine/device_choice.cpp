#include "engine/device_choice.hpp"

#include "engine/cost.hpp"
#include "engine/memory.hpp"
#include "engine/workers.hpp"

namespace mrirecon {
namespace {

double bytes_on(const Device& device, int sharers, std::optional<double> limit = {}) {
  return std::min(static_cast<double>(device.available_bytes()) / sharers, limit.value_or(INFINITY));
}

std::optional<int> ordinal_in(const std::string& name) {
  return name.starts_with("cuda:") ? std::optional(std::stoi(name.substr(5))) : std::nullopt;
}

/// Returns why the CPU is used instead, or throws if the GPU was asked for.
std::string reason_for_cpu(const std::string& name, const Error& error) {
  if (name != "auto") throw Error("--device {} cannot be used: {}; use --device cpu", name, error.what());
  return fmt::format("no usable GPU: {}", error.what());
}

/// Returns whether the tuning has timings of this device.
bool apply(const Tuning& tuning, Device& device) {
  const std::optional<DeviceTuning>& own = device.is_cpu() ? tuning.cpu : tuning.gpu;
  if (!own || own->hardware != device.hardware()) return false;
  device.choices().timings = own->timings;
  return true;
}

}  // namespace

std::unique_ptr<Device> open_device(const std::string& name, const Tuning& tuning) {
  std::unique_ptr<Device> device;
  try {
    if (name != "cpu") device = open_cuda(ordinal_in(name).value_or(0));
  } catch (const Error& error) {
    reason_for_cpu(name, error);
  }
  if (!device) device = open_cpu();
  apply(tuning, *device);
  return device;
}

double usable_bytes(const Device& device, std::optional<double> limit, int sharers) {
  // The rest is for fragments, and for what the driver and cuFFT allocate by themselves.
  return std::min(0.95 * bytes_on(device, sharers), limit.value_or(INFINITY));
}

DeviceChoice::DeviceChoice(DeviceOptions options, Tuning tuning, OpenGpu open_gpu, std::function<int()> gpus)
    : options_(std::move(options)), tuning_(std::move(tuning)), open_gpu_(std::move(open_gpu)), gpus_(std::move(gpus)) {
  if (options_.device.starts_with("cuda")) start_gpu();
}

DeviceChoice::~DeviceChoice() {
  if (is_gpu_ && options_.kept_gpu != nullptr) *options_.kept_gpu = std::move(device_);
}

void DeviceChoice::start_gpu() {
  starting_ = std::async(std::launch::async, [this] {
    const std::optional<int> given = ordinal_in(options_.device);
    const int gpus = given || options_.local_ranks == 1 ? 1 : std::max(gpus_(), 1);
    const int turn = options_.local_rank % gpus;
    gpu_sharers_ = static_cast<int>(ceil_div(options_.local_ranks - turn, gpus));
    if (options_.kept_gpu == nullptr || !*options_.kept_gpu) return open_gpu_(given.value_or(turn));
    (*options_.kept_gpu)->start_afresh();
    return std::move(*options_.kept_gpu);
  });
}

bool DeviceChoice::set_up(Device& device) const {
  device.choices().forced = options_.variants;
  return apply(tuning_, device);
}

void DeviceChoice::share_out(const Job& job, double bytes, Reading reading) {
  // Each worker has room for a second set of maps, so that their number never decides whether a scan is refused.
  const bool may_fold = !job.method.needs.calibration.map_sets;
  const ThreadShare threads(job.workers);
  const double each =
      job.workers > 1
          ? fit_memory(job, *device_, INFINITY, reading, may_fold ? std::optional<Index>(2) : std::nullopt).bytes
          : bytes;
  solvers_ = static_cast<Index>(std::clamp(bytes / each, 1.0, static_cast<double>(job.workers)));
  budget_bytes_ = bytes / static_cast<double>(solvers_);
  fit_ = fit_memory(job, *device_, budget_bytes_, reading);
}

void DeviceChoice::fit_cpu(const Job& job, std::optional<double> limit, Reading reading) {
  device_ = open_cpu();
  is_gpu_ = false;
  set_up(*device_);
  share_out(job, bytes_on(*device_, options_.local_ranks, limit), reading);
  if (fit_.bytes > budget_bytes_) throw Error("{}", describe_shortage(job, fit_, false, budget_bytes_));
}

void DeviceChoice::fit_gpu(const Job& job, Journal& journal) {
  set_up(*device_);
  const auto share_out_free = [&] {
    share_out(job, usable_bytes(*device_, options_.memory_bytes, gpu_sharers_), Reading::as_planned);
  };
  // What an earlier scan has left is kept only for slices that go side by side again, and all have room beside it.
  if (job.workers > 1) {
    device_->trim();
    share_out_free();
  }
  if (job.workers == 1 || solvers_ < job.workers || options_.memory_bytes) {
    device_->close_siblings();
    share_out_free();
  }
  if (fit_.bytes <= budget_bytes_) return;
  const std::string shortage = describe_shortage(job, fit_, true, budget_bytes_);
  if (options_.device != "auto") throw Error("{}, or use --device cpu", shortage);
  reason_ = shortage + "; it runs on the CPU";
  journal.warn("device", reason_);
  fit_cpu(job, {}, Reading::as_planned);
}

void DeviceChoice::consider(Job& job, Journal& journal) {
  const auto cpu = open_cpu();
  const Footprint whole = options_.device == "cpu" ? Footprint{} : fit_memory(job, *cpu).footprint;
  if (options_.device == "auto") {
    const double on_cpu = predict_cpu_seconds(job, whole.seconds, tuning_.cpu ? &*tuning_.cpu : nullptr);
    const double on_gpu =
        predict_gpu_seconds(job, whole.seconds, tuning_.gpu ? &*tuning_.gpu : nullptr, options_.scans);
    journal.note("predicted_cpu_seconds", on_cpu);
    journal.note("predicted_gpu_seconds", on_gpu);
    reason_ = on_gpu < on_cpu ? "a GPU is predicted to be faster" : "the CPU is predicted to finish before a GPU would";
    if (on_gpu < on_cpu) start_gpu();
  }
  // Half of the machine is left to the scan's pages and to other programs.
  const double host_bytes =
      bytes_on(*cpu, 2 * options_.local_ranks, starting_.valid() ? std::nullopt : options_.memory_bytes);
  job.workers = job.calibration.share != nullptr ? 1 : count_workers(job, host_bytes, starting_.valid());
  if (!starting_.valid()) {
    fit_cpu(job, options_.memory_bytes, Reading::as_solved);
    job.workers = solvers_;
    job.batches = split_batches(job.batches, fit_.images_at_once);
  } else if (const double bytes = bytes_on(*cpu, options_.local_ranks); whole.host > bytes) {
    throw Error("the scan's data need {} of memory, and this machine has {}", format_bytes(whole.host),
                format_bytes(bytes));
  }
}

Device& DeviceChoice::get() {
  try {
    if (starting_.valid()) {
      device_ = starting_.get();
      is_gpu_ = true;
    }
  } catch (const Error& error) {
    reason_ = reason_for_cpu(options_.device, error);
  }
  if (!device_) device_ = open_cpu();
  return *device_;
}

Allotment DeviceChoice::settle(const Job& job, Journal& journal) {
  if (starting_.valid()) {
    get();
    is_gpu_ ? fit_gpu(job, journal) : fit_cpu(job, options_.memory_bytes, Reading::as_planned);
  }
  journal.note("device_reason", reason_);
  journal.note("tuned", set_up(*device_));
  const auto note = [&journal, channels = job.calibration.compression.channels, solvers = solvers_](const Fit& fit) {
    journal.choices["images_at_once"] = fit.images_at_once;
    journal.choices["channels_at_once"] = std::min(fit.channels_at_once, channels);
    journal.choices["predicted_device_bytes"] = solvers * static_cast<Index>(fit.footprint.peak);
  };
  note(fit_);
  journal.note("slices_at_once", solvers_);
  return {*device_, budget_bytes_, fit_, nullptr, note, solvers_};
}

}  // namespace mrirecon
