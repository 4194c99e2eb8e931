#include "callbacks.hpp"

#include <mutex>

#include "recon/regularisers/regulariser.hpp"

namespace mrirecon::v1 {
namespace {

/// Slices may be solved side by side, and take turns at the caller's function.
struct SharedDenoiser {
  Denoiser denoiser;
  const Call& call;
  Stream stream;
  std::mutex turn = {};
};

class DenoisingShrinkage final : public Shrinkage {
 public:
  DenoisingShrinkage(std::shared_ptr<SharedDenoiser> shared, const Unknowns& unknowns)
      : shared_(std::move(shared)), device_(unknowns.device), shape_(unknowns.shape), frames_(unknowns.frames) {}

  void apply(const mrirecon::Complex* in, const Thresholds& thresholds, mrirecon::Complex* out) override {
    // Only the factor changes during a solve, so the device is waited for just once.
    if (thresholds_.empty()) {
      thresholds_.resize(frames_);
      device_.copy(thresholds_.data(), thresholds.values, frames_ * sizeof(float));
    }
    const std::lock_guard lock(shared_->turn);
    const auto size = static_cast<std::size_t>(voxels(shape_));
    for (Index f = 0; f < frames_; ++f) {
      call_on_arrays(shared_->call, device_, shared_->denoiser.memory,
                     [&](const Arrays& arrays) { shared_->denoiser.apply(arrays, thresholds_[f] * thresholds.factor); },
                     {{reinterpret_cast<const Complex*>(in) + f * size, size},
                      {reinterpret_cast<Complex*>(out) + f * size, size},
                      {shape_.x, shape_.y, shape_.z},
                      shared_->stream});
    }
  }

 private:
  std::shared_ptr<SharedDenoiser> shared_;
  Device& device_;
  mrirecon::Shape shape_;
  Index frames_;
  std::vector<float> thresholds_;
};

}  // namespace

void call_on_arrays(const Call& call, Device& device, Memory memory, const Function& function, Arrays arrays) {
  if (device.is_cpu()) return call.call_back([&] { function(arrays); });
  if (memory == Memory::device) {
    const std::string name = device.name();
    arrays.gpu = std::stoi(name.substr(name.find(':') + 1));
    device.lead(arrays.stream.cuda);
    // What a function has queued before it throws may still use the arrays.
    try {
      call.call_back([&] { function(arrays); });
    } catch (...) {
      device.follow(arrays.stream.cuda);
      throw;
    }
    return device.follow(arrays.stream.cuda);
  }
  std::vector<Complex> in(arrays.in.size());
  std::vector<Complex> out(arrays.out.size());
  device.copy(in.data(), arrays.in.data(), arrays.in.size_bytes());
  call.call_back([&] { function({in, out, arrays.shape}); });
  device.copy(arrays.out.data(), out.data(), arrays.out.size_bytes());
}

std::optional<RegularizerChoice> take_denoiser(Options& options, const Call& call, Stream stream) {
  const std::optional<Denoiser> denoiser = Access::denoiser(options);
  if (!denoiser) return std::nullopt;
  options.set("regularizer", "");
  const std::shared_ptr<SharedDenoiser> shared(new SharedDenoiser{*denoiser, call, stream});
  // With a factor of 1 the default threshold is the deviation of the noise, which is what denoisers take.
  const auto regulariser = std::make_shared<Regulariser>(
      Regulariser{.name = "denoiser",
                  .shrinkage = [shared](const Unknowns& x) { return std::make_unique<DenoisingShrinkage>(shared, x); },
                  .lambda_per_noise = 1});
  return RegularizerChoice{regulariser->name, {}, regulariser};
}

}  // namespace mrirecon::v1
