#include "operands.hpp"

#include <algorithm>

#include "engine/run_options.hpp"
#include "io/tuning_cache.hpp"
#include "primitives/vector/dot.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::v1 {

Placement::Placement(const Options& options, const OptionTable& more) {
  DeviceOptions placement{"cpu"};
  read_options(options, OptionTable{device_option(placement), threads_option(threads)} + more);
  Call::use_threads(threads);
  device = open_device(placement.device, load_tuning(tuning_file()));
}

mrirecon::Shape checked_shape(const Shape& shape) {
  const auto fits = [](std::int64_t extent) { return extent >= 1 && extent <= limits::matrix_axis; };
  mrirecon::Shape checked{1, 1, 1};
  const bool is_sound = !shape.empty() && shape.size() <= 3 && std::ranges::all_of(shape, fits);
  for (int axis = 0; is_sound && axis < std::ssize(shape); ++axis) checked[axis] = shape[axis];
  if (!is_sound || voxels(checked) > limits::matrix_voxels) {
    throw Error(fmt::format("a shape has one to three extents from 1 to {}, and at most {} elements",
                            limits::matrix_axis, limits::matrix_voxels));
  }
  return checked;
}

void check_size(const char* what, std::size_t size, Index expected) {
  if (static_cast<Index>(size) != expected)
    throw Error(fmt::format("{} must have {} elements, not {}", what, expected, size));
}

bool check_reach(const Device& device, const void* memory) {
  const std::optional<int> gpu = gpu_holding(memory);
  if (!gpu) return device.is_cpu();
  if (const std::string place = fmt::format("cuda:{}", *gpu); place != device.name())
    throw Error(
        fmt::format("an array is on {0}, but the work is on {1}; set the option device to {0}", place, device.name()));
  return true;
}

std::vector<float> fetch_finite(Device& device, const char* what, std::span<const float> array) {
  std::vector<float> host = fetch<float>(device, array);
  if (!std::ranges::all_of(host, [](float value) { return std::isfinite(value); }))
    throw Error(fmt::format("{} must be finite", what));
  return host;
}

Buffer<mrirecon::Complex> copy_finite(Device& device, const char* what, std::span<const Complex> array) {
  check_reach(device, array.data());
  Buffer<mrirecon::Complex> copy(device, std::ssize(array));
  device.copy(copy.data(), array.data(), copy.bytes());
  if (!std::isfinite(real_dot(device, copy.data(), copy.data(), copy.size())))
    throw Error(fmt::format("{} must be finite", what));
  return copy;
}

Index count_maps(std::size_t elements, Index each) {
  if (elements == 0 || static_cast<Index>(elements) % each != 0)
    throw Error(fmt::format("the coil maps must have a multiple of {} elements, not {}", each, elements));
  return static_cast<Index>(elements) / each;
}

Operands::Operands(Device& device, Stream stream) : device_(device), stream_(stream) { device.follow(stream.cuda); }

Operands::~Operands() {
  try {
    // Work that was queued before a failure may still use the caller's arrays.
    if (!finished_) device_.wait();
  } catch (const std::exception&) {
    return;
  }
}

const void* Operands::take(std::span<const std::byte> array, std::size_t alignment, bool is_input) {
  const auto start = [](std::span<const std::byte> of) { return reinterpret_cast<std::uintptr_t>(of.data()); };
  if (array.empty()) return array.data();
  if (start(array) % alignment != 0) throw Error(fmt::format("an array must be aligned to {} bytes", alignment));
  const auto overlaps = [&](std::span<const std::byte> other) {
    return start(array) < start(other) + other.size() && start(other) < start(array) + array.size();
  };
  if (!is_input && std::ranges::any_of(inputs_, overlaps)) throw Error("the output must not overlap an input");
  if (is_input) inputs_.push_back(array);
  if (check_reach(device_, array.data())) return array.data();
  copies_output_ = !is_input;
  return (is_input ? copies_.emplace_back(device_, array) : copies_.emplace_back(device_, std::ssize(array))).data();
}

void Operands::finish() {
  if (copies_output_) device_.copy(output_.data(), copies_.back().data(), output_.size());
  copies_.empty() ? device_.lead(stream_.cuda) : device_.wait();
  finished_ = true;
}

}  // namespace mrirecon::v1
