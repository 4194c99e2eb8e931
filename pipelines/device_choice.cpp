#include "device_choice.hpp"

namespace mrirecon {

DeviceChoice::DeviceChoice(std::string request) : request_(std::move(request)) {
  if (request_.starts_with("cuda")) start_gpu(request_ == "cuda" ? 0 : std::stoi(request_.substr(5)));
}

void DeviceChoice::start_gpu(int ordinal) { starting_ = std::async(std::launch::async, open_cuda, ordinal); }

void DeviceChoice::consider(const Job& job) {
  needed_bytes_ = job.device_bytes;
  if (request_ == "auto" && job.worth_a_gpu) start_gpu(0);
}

Device& DeviceChoice::get(Journal& journal) {
  if (device_) return *device_;
  const bool automatic = request_ == "auto";
  std::string reason = automatic ? "the scan is too small to repay starting a GPU" : "asked for";
  try {
    if (starting_.valid()) device_ = starting_.get();
    if (automatic && device_) reason = "the scan is large enough to repay starting a GPU";
  } catch (const Error& error) {
    if (!automatic) throw Error("--device {} cannot be used: {}; use --device cpu", request_, error.what());
    reason = fmt::format("no usable GPU: {}", error.what());
  }
  if (automatic && device_ && needed_bytes_ > static_cast<double>(device_->available_bytes())) {
    reason = "the scan does not fit the GPU's memory, so it runs on the CPU";
    journal.warn("device", reason);
    device_.reset();
  }
  if (!device_) device_ = open_cpu();
  journal.note("device_reason", reason);
  return *device_;
}

}  // namespace mrirecon
