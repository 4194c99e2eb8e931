#include "server/engines.hpp"

#include "data/simulate.hpp"
#include "pipelines/reconstruct.hpp"

namespace mrirecon {

Engines::Engines(const std::string& device, Tuning tuning) : tuning_(std::move(tuning)) {
  if (device == "cpu") return;
  gpu_ = device.size() > 5 ? std::stoi(device.substr(5)) : 0;
  std::unique_ptr<Engine> engine;
  try {
    engine = take();
  } catch (const Error& error) {
    if (device != "auto") throw Error("--device {} cannot be used: {}; use --device cpu", device, error.what());
    gpu_.reset();
    return;
  }
  // A GPU loads its code on first use.
  const Simulation sample =
      simulate(*engine->device, {.trajectory = TrajectoryKind::radial, .matrix = {64, 64, 1}, .coils = 4});
  Journal journal;
  reconstruct(*sample.scan, plan_job(*sample.scan, {}, {}, journal), {}, [&]() -> Device& { return *engine->device; },
              journal, {[](Index, Index, Index, auto) {}});
  give_back(std::move(engine));
}

std::unique_ptr<Engine> Engines::take() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Engine> engine = std::move(idle_.back());
    idle_.pop_back();
    return engine;
  }
  auto engine = std::make_unique<Engine>(Engine{gpu_ ? open_cuda(*gpu_) : open_cpu(), {}});
  const std::optional<DeviceTuning>& tuning = gpu_ ? tuning_.gpu : tuning_.cpu;
  if (tuning && tuning->hardware == engine->device->hardware()) engine->device->choices().timings = tuning->timings;
  return engine;
}

void Engines::give_back(std::unique_ptr<Engine> engine) {
  // What an idle engine holds is in nobody's budget, so only a few small ones stay.
  constexpr std::size_t most_idle = 2;
  const std::size_t most_bytes = engine->device->available_bytes() / 16;
  const std::lock_guard lock(mutex_);
  if (idle_.size() < most_idle && engine->device->peak_bytes() < most_bytes) idle_.push_back(std::move(engine));
}

}  // namespace mrirecon
