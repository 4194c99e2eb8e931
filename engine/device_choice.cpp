#include "engine/device_choice.hpp"

#include "engine/cost.hpp"
#include "engine/memory.hpp"

namespace mrirecon {
namespace {

double room_on(const Device& device, int sharers, std::optional<double> limit = {}) {
  return std::min(static_cast<double>(device.available_bytes()) / sharers, limit.value_or(INFINITY));
}

std::optional<int> ordinal_in(const std::string& name) {
  return name.starts_with("cuda:") ? std::optional(std::stoi(name.substr(5))) : std::nullopt;
}

/// Returns why the CPU serves instead, or throws if the GPU was asked for.
std::string excuse(const std::string& name, const Error& error) {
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

std::string shortage(const Job& job, bool on_gpu, double room) {
  return fmt::format("the reconstruction needs {} of memory on the {}, even {} and one coil at a time, and has {}",
                     format_bytes(predict_bytes(job, on_gpu)), on_gpu ? "GPU" : "CPU",
                     job.grouping == Grouping::none ? "one image" : "the images of one slice", format_bytes(room));
}

}  // namespace

std::unique_ptr<Device> open_device(const std::string& name, const Tuning& tuning) {
  std::unique_ptr<Device> device;
  try {
    if (name != "cpu") device = open_cuda(ordinal_in(name).value_or(0));
  } catch (const Error& error) {
    excuse(name, error);
  }
  if (!device) device = open_cpu();
  apply(tuning, *device);
  return device;
}

double usable_bytes(const Device& device, std::optional<double> limit, int sharers) {
  // The rest is for fragments, and for what the driver and cuFFT allocate by themselves.
  return std::min(0.95 * room_on(device, sharers), limit.value_or(INFINITY));
}

DeviceChoice::DeviceChoice(DeviceOptions options, Tuning tuning, OpenGpu open_gpu, std::function<int()> gpus)
    : options_(std::move(options)), tuning_(std::move(tuning)), open_gpu_(std::move(open_gpu)), gpus_(std::move(gpus)) {
  if (options_.device.starts_with("cuda")) start_gpu();
}

void DeviceChoice::start_gpu() {
  starting_ = std::async(std::launch::async, [this] {
    const std::optional<int> given = ordinal_in(options_.device);
    const int gpus = given || options_.local_ranks == 1 ? 1 : std::max(gpus_(), 1);
    const int turn = options_.local_rank % gpus;
    gpu_sharers_ = static_cast<int>(ceil_div(options_.local_ranks - turn, gpus));
    return open_gpu_(given.value_or(turn));
  });
}

void DeviceChoice::fit_cpu(Job& job, std::optional<double> limit) {
  device_ = open_cpu();
  const double room = room_on(*device_, options_.local_ranks, limit);
  if (!fit_memory(job, room, false)) throw Error("{}; allow more, or try --virtual-coils", shortage(job, false, room));
}

void DeviceChoice::consider(Job& job, Journal& journal) {
  job.forces_toeplitz_by_fft = options_.variants.contains("toeplitz") && options_.variants.at("toeplitz") == "fft";
  if (options_.device == "auto") {
    const double on_cpu = predict_cpu_seconds(job, tuning_.cpu ? &*tuning_.cpu : nullptr);
    const double on_gpu = predict_gpu_seconds(job, tuning_.gpu ? &*tuning_.gpu : nullptr, options_.scans);
    journal.note("predicted_cpu_seconds", on_cpu);
    journal.note("predicted_gpu_seconds", on_gpu);
    reason_ = on_gpu < on_cpu ? "a GPU is predicted to be faster" : "the CPU is predicted to finish before a GPU would";
    if (on_gpu < on_cpu) start_gpu();
  }
  if (!starting_.valid()) return fit_cpu(job, options_.memory_bytes);
  const double room = room_on(*open_cpu(), options_.local_ranks);
  if (predict_host_bytes(job) > room) {
    throw Error("the scan's data need {} of memory, and this machine has {}", format_bytes(predict_host_bytes(job)),
                format_bytes(room));
  }
}

Device& DeviceChoice::get() {
  try {
    if (starting_.valid()) device_ = starting_.get();
  } catch (const Error& error) {
    reason_ = excuse(options_.device, error);
  }
  if (!device_) device_ = open_cpu();
  return *device_;
}

Device& DeviceChoice::settle(Job& job, Journal& journal) {
  const bool tried_gpu = starting_.valid();
  if (get().is_cpu()) {
    if (tried_gpu) fit_cpu(job, options_.memory_bytes);
  } else {
    Job smaller = job;
    const double room = usable_bytes(*device_, options_.memory_bytes, gpu_sharers_);
    if (fit_memory(smaller, room, true)) {
      job = std::move(smaller);
    } else if (options_.device == "auto") {
      reason_ = shortage(smaller, true, room) + ", so it runs on the CPU";
      journal.warn("device", reason_);
      fit_cpu(job, {});
    } else {
      throw Error("{}; use --device cpu, or try --virtual-coils", shortage(smaller, true, room));
    }
  }

  Choices& choices = device_->choices();
  choices.forced = options_.variants;
  choices.channel_batch = job.channel_batch;
  journal.note("device_reason", reason_);
  journal.note("tuned", apply(tuning_, *device_));
  journal.note("images_at_once", job.images_at_once());
  journal.note("channels_at_once", std::min(job.channel_batch, job.channels));
  journal.note("predicted_device_bytes", static_cast<Index>(predict_device_bytes(job, !device_->is_cpu())));
  return *device_;
}

}  // namespace mrirecon
