#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "primitives/core/device.hpp"
#include "primitives/core/host_memory.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// An array in a device's memory, not initialised. It must not outlive the device.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, Index size)
      : data_(static_cast<T*>(device.allocate(std::max<Index>(size, 1) * sizeof(T))),
              Release{&device, size * sizeof(T)}),
        size_(size) {
    device.held_bytes_ += bytes();
    device.peak_bytes_ = std::max(device.peak_bytes_, device.held_bytes_);
  }
  Buffer(Device& device, std::span<const T> host) : Buffer(device, std::ssize(host)) {
    device.copy(data(), host.data(), bytes());
  }

  /// Null for a default-constructed buffer.
  [[nodiscard]] T* data() { return data_.get(); }
  [[nodiscard]] const T* data() const { return data_.get(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  void zero() { device().zero(data(), bytes()); }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> host = large_vector<T>(size_);
    device().copy(host.data(), data(), bytes());
    return host;
  }

 private:
  struct Release {
    Device* device;
    std::size_t bytes;
    void operator()(T* memory) const noexcept {
      device->release(memory);
      device->held_bytes_ -= bytes;
    }
  };

  [[nodiscard]] Device& device() const { return *data_.get_deleter().device; }

  std::unique_ptr<T, Release> data_;
  Index size_ = 0;
};

template <class T, class Allocator>
Buffer<T> to_device(Device& device, const std::vector<T, Allocator>& host) {
  return Buffer<T>(device, std::span<const T>(host));
}

}  // namespace mrirecon
