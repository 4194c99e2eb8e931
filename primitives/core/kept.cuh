#pragma once

#include "primitives/core/cuda.cuh"

namespace mrirecon::cuda {

/// Values by their types, which last as long as the device.
std::map<std::type_index, std::shared_ptr<void>>& kept_values(Device& device);

/// What a twin keeps from one plan to the next. It is constructed on first use.
template <class T>
T& kept(Device& device) {
  std::shared_ptr<void>& value = kept_values(device)[typeid(T)];
  if (!value) value = std::make_shared<T>();
  return *static_cast<T*>(value.get());
}

}  // namespace mrirecon::cuda
