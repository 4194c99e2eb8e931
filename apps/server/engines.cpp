#include "server/engines.hpp"

#include "data/simulate.hpp"
#include "engine/device_choice.hpp"
#include "engine/driver.hpp"

namespace mrirecon {

Engines::Engines(std::string device, Tuning tuning) : device_(std::move(device)), tuning_(std::move(tuning)) {
  std::unique_ptr<Engine> engine = take();
  device_ = engine->device->name();
  if (engine->device->is_cpu()) return;
  // A GPU loads its code on first use.
  const Simulation sample =
      simulate(*engine->device, {.trajectory = TrajectoryKind::radial, .matrix = {64, 64, 1}, .coils = 4});
  Journal journal;
  reconstruct(*sample.scan, plan_job(*sample.scan, {}, {}, journal), {}, *engine->device, journal,
              {[](Index, Index, Index, auto) {}});
  give_back(std::move(engine));
}

std::unique_ptr<Engine> Engines::take() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Engine> engine = std::move(idle_.back());
    idle_.pop_back();
    return engine;
  }
  return std::make_unique<Engine>(open_device(device_, tuning_));
}

void Engines::give_back(std::unique_ptr<Engine> engine) {
  // What an idle engine holds is in nobody's budget, so only a few small ones stay.
  constexpr std::size_t most_idle = 2;
  const std::size_t most_bytes = engine->device->available_bytes() / 16;
  const std::lock_guard lock(mutex_);
  if (idle_.size() < most_idle && engine->device->peak_bytes() < most_bytes) idle_.push_back(std::move(engine));
}

}  // namespace mrirecon
