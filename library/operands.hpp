#pragma once

#include <mutex>

#include "boundary.hpp"
#include "mrirecon/operators.hpp"
#include "primitives/core/buffer.hpp"
#include "primitives/core/complex.hpp"

/// The caller's arrays and shapes, checked and brought to where the work is.
namespace mrirecon::v1 {

/// Opens the device that the options name, with their threads. `more` are the other options that it takes.
struct Placement {
  Placement(const Options& options, const OptionTable& more);

  /// A queue is shared by the operators that are made from one another, and serves one call at a time. A callback may
  /// use the operator that calls it.
  std::shared_ptr<Device> device;
  std::shared_ptr<std::recursive_mutex> mutex = std::make_shared<std::recursive_mutex>();
  std::optional<int> threads;
};

/// Throws past the limits on a matrix.
mrirecon::Shape checked_shape(const Shape& shape);

/// Throws unless the array has that many elements.
void check_size(const char* what, std::size_t size, Index expected);

/// Throws for memory on a GPU that is not the device. Returns whether the device can use it where it is.
bool check_reach(const Device& device, const void* memory);

/// An array that may be on the host or the device.
template <class To, class From>
std::vector<To> fetch(Device& device, std::span<const From> array) {
  static_assert(sizeof(To) == sizeof(From));
  check_reach(device, array.data());
  std::vector<To> host(array.size());
  device.copy(host.data(), array.data(), array.size_bytes());
  device.wait();
  return host;
}

/// The same, for values that must be finite.
std::vector<float> fetch_finite(Device& device, const char* what, std::span<const float> array);

/// A copy on the device of values that must be finite.
Buffer<mrirecon::Complex> copy_finite(Device& device, const char* what, std::span<const Complex> array);

/// The number of coil maps in so many elements. Throws unless it is whole.
Index count_maps(std::size_t elements, Index each);

/// The arrays of one call, and its order against the caller's stream.
class Operands {
 public:
  Operands(Device& device, Stream stream);
  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;
  ~Operands();

  /// The array itself if the device can use it there, and else a copy. The output comes last.
  template <class To, class From>
  const To* input(std::span<const From> array) {
    return static_cast<const To*>(take(std::as_bytes(array), alignof(To), true));
  }
  template <class To, class From>
  To* output(std::span<From> array) {
    output_ = std::as_writable_bytes(array);
    return static_cast<To*>(const_cast<void*>(take(output_, alignof(To), false)));
  }

  /// Brings the output to where the caller has it.
  void finish();

 private:
  const void* take(std::span<const std::byte> array, std::size_t alignment, bool is_input);

  Device& device_;
  Stream stream_;
  std::vector<std::span<const std::byte>> inputs_;
  std::span<std::byte> output_;
  std::vector<Buffer<std::byte>> copies_;
  bool copies_output_ = false;
  bool finished_ = false;
};

}  // namespace mrirecon::v1
