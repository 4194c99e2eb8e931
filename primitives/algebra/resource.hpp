#pragma once

#include <vector>

#include "primitives/core/buffer.hpp"
#include "primitives/core/footprint.hpp"

namespace mrirecon {

/// Plans and arrays that operators apply, and may share. Making one allocates nothing on the device, so that what an
/// operator will take can be asked before it is prepared.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;

  /// What `prepare` takes.
  [[nodiscard]] virtual Footprint footprint() const = 0;

  /// Allocates, sorts and tunes, unless that has been done.
  void prepare() {
    if (!is_prepared_) build();
    is_prepared_ = true;
  }

 private:
  virtual void build() = 0;

  bool is_prepared_ = false;
};

/// Values of the host that go to the device when they are needed.
template <class T>
class Uploaded final : public Resource {
 public:
  Uploaded(Device& device, std::vector<T> values) : device_(device), values_(std::move(values)) {}

  [[nodiscard]] Footprint footprint() const override { return held<T>(std::ssize(values_)); }
  [[nodiscard]] const T* data() const { return buffer_.data(); }

 private:
  void build() override { buffer_ = to_device(device_, values_); }

  Device& device_;
  std::vector<T> values_;
  Buffer<T> buffer_;
};

}  // namespace mrirecon
