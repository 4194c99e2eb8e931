#include "primitives/core/device.hpp"

namespace mrirecon {

std::unique_ptr<Device> Device::open_sibling() {
  std::unique_ptr<Device> sibling;
  Choices choices;
  {
    const std::lock_guard lock(siblings_mutex_);
    choices = choices_;
    if (!idle_siblings_.empty()) {
      sibling = std::move(idle_siblings_.back());
      idle_siblings_.pop_back();
    }
  }
  if (!sibling) sibling = open_another();
  sibling->start_afresh();
  sibling->choices_ = std::move(choices);
  return sibling;
}

void Device::take_back(std::unique_ptr<Device> sibling) {
  const std::lock_guard lock(siblings_mutex_);
  peak_bytes_ += sibling->peak_bytes_;
  for (const auto& primitive : sibling->choices_.used)
    choices_.used[primitive.first].insert(primitive.second.begin(), primitive.second.end());
  idle_siblings_.push_back(std::move(sibling));
}

}  // namespace mrirecon
