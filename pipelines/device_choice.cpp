#include "pipelines/device_choice.hpp"

#include "pipelines/cost.hpp"
#include "pipelines/memory.hpp"

namespace mrirecon {
namespace {

double room_on(const Device& device, std::optional<double> limit) {
  return std::min(static_cast<double>(device.available_bytes()), limit.value_or(INFINITY));
}

std::string shortage(const Job& job, bool on_gpu, double room) {
  return fmt::format("the reconstruction needs {} of memory on the {}, even {} and one coil at a time, and has {}",
                     format_bytes(predict_bytes(job, on_gpu)), on_gpu ? "GPU" : "CPU",
                     job.grouping == Grouping::none ? "one image" : "the images of one slice", format_bytes(room));
}

}  // namespace

DeviceChoice::DeviceChoice(DeviceOptions options, Tuning tuning, OpenGpu open_gpu)
    : options_(std::move(options)), tuning_(std::move(tuning)), open_gpu_(std::move(open_gpu)) {
  const std::string& name = options_.device;
  if (name.starts_with("cuda"))
    starting_ = std::async(std::launch::async, open_gpu_, name == "cuda" ? 0 : std::stoi(name.substr(5)));
}

void DeviceChoice::fit_cpu(Job& job, const ScanSource& source, std::optional<double> limit) {
  device_ = open_cpu();
  const double room = room_on(*device_, limit);
  if (!fit_memory(job, source, room, false))
    throw Error("{}; allow more, or try --virtual-coils", shortage(job, false, room));
}

void DeviceChoice::consider(Job& job, const ScanSource& source, Journal& journal) {
  job.forces_toeplitz_by_fft = options_.variants.contains("toeplitz") && options_.variants.at("toeplitz") == "fft";
  if (options_.device == "auto") {
    const double on_cpu = predict_cpu_seconds(job, tuning_.cpu ? &*tuning_.cpu : nullptr);
    const double on_gpu = predict_gpu_seconds(job, tuning_.gpu ? &*tuning_.gpu : nullptr);
    journal.note("predicted_cpu_seconds", on_cpu);
    journal.note("predicted_gpu_seconds", on_gpu);
    reason_ = on_gpu < on_cpu ? "a GPU is predicted to be faster" : "the CPU is predicted to finish before a GPU would";
    if (on_gpu < on_cpu) starting_ = std::async(std::launch::async, open_gpu_, 0);
  }
  if (!starting_.valid()) return fit_cpu(job, source, options_.memory_bytes);
  const double room = room_on(*open_cpu(), {});
  if (predict_host_bytes(job) > room) {
    throw Error("the scan's data need {} of memory, and this machine has {}", format_bytes(predict_host_bytes(job)),
                format_bytes(room));
  }
}

Device& DeviceChoice::get() {
  try {
    if (starting_.valid()) device_ = starting_.get();
  } catch (const Error& error) {
    if (options_.device != "auto")
      throw Error("--device {} cannot be used: {}; use --device cpu", options_.device, error.what());
    reason_ = fmt::format("no usable GPU: {}", error.what());
  }
  if (!device_) device_ = open_cpu();
  return *device_;
}

Device& DeviceChoice::settle(Job& job, const ScanSource& source, Journal& journal) {
  const bool tried_gpu = starting_.valid();
  if (get().is_cpu()) {
    if (tried_gpu) fit_cpu(job, source, options_.memory_bytes);
  } else {
    Job smaller = job;
    // The rest is for fragments, and for what the driver and cuFFT allocate by themselves.
    const double room = std::min(0.95 * room_on(*device_, {}), options_.memory_bytes.value_or(INFINITY));
    if (fit_memory(smaller, source, room, true)) {
      job = std::move(smaller);
    } else if (options_.device == "auto") {
      reason_ = shortage(smaller, true, room) + ", so it runs on the CPU";
      journal.warn("device", reason_);
      fit_cpu(job, source, {});
    } else {
      throw Error("{}; use --device cpu, or try --virtual-coils", shortage(smaller, true, room));
    }
  }

  const std::optional<DeviceTuning>& tuning = device_->is_cpu() ? tuning_.cpu : tuning_.gpu;
  const bool tuned = tuning && tuning->hardware == device_->hardware();
  Choices& choices = device_->choices();
  choices.forced = options_.variants;
  choices.channel_batch = job.channel_batch;
  if (tuned) choices.timings = tuning->timings;
  journal.note("device_reason", reason_);
  journal.note("tuned", tuned);
  journal.note("images_at_once", job.images_at_once());
  journal.note("channels_at_once", std::min(job.channel_batch, job.channels));
  journal.note("predicted_device_bytes", static_cast<Index>(predict_device_bytes(job, !device_->is_cpu())));
  return *device_;
}

}  // namespace mrirecon
