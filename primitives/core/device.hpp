#pragma once

#include <any>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "primitives/core/choices.hpp"

namespace mrirecon {

/// What the CUDA module offers, by type: the variants of each primitive and the launcher of each element-wise body.
using Catalog = std::map<std::type_index, std::any>;

// These give the key under which a twin is asked for, and under which the module offers it. Each leaves a symbol that
// names the twin, by which tests/twins/check finds a missing one without a GPU.

template <class Twin>
[[gnu::used]] std::type_index needed_twin() {
  return typeid(Twin);
}

template <class Twin>
[[gnu::used]] std::type_index offered_twin() {
  return typeid(Twin);
}

/// A processor with its memory and one ordered queue of work. One thread uses a Device at a time; concurrent
/// reconstructions each open their own.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// "cpu" or "cuda:N".
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string hardware() const = 0;
  [[nodiscard]] virtual std::size_t available_bytes() const = 0;
  /// Null on the CPU, whose twins are linked in.
  [[nodiscard]] virtual const Catalog* catalog() const = 0;
  [[nodiscard]] bool is_cpu() const { return catalog() == nullptr; }

  /// The same processor with a queue of its own, for another thread. It starts with this one's choices. Several threads
  /// may ask at once.
  [[nodiscard]] std::unique_ptr<Device> open_sibling();
  /// Counts what a sibling has used as this device's, and keeps it, with its memory, for the next that asks.
  void take_back(std::unique_ptr<Device> sibling);
  void close_siblings() { idle_siblings_.clear(); }

  /// Forgets the choices and the peak of earlier work.
  void start_afresh() {
    choices_ = {};
    peak_bytes_ = held_bytes_;
  }

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void zero(void* memory, std::size_t bytes) = 0;
  /// Copies between any two of host and device, in queue order. Host memory is done with when this returns.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Returns once the queue is empty.
  virtual void wait() = 0;

  /// Waits, and gives back to the system the memory that is kept for reuse.
  virtual void trim() {}

  /// These order the queue against a stream of the caller's, without waiting on the host: what is queued later comes
  /// after all that the stream has now, and the other way round.
  virtual void follow(void* /*stream*/) {}
  virtual void lead(void* /*stream*/) {}

  Choices& choices() { return choices_; }

  /// The most that the device's buffers have held at once.
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }

 private:
  template <class T>
  friend class Buffer;

  [[nodiscard]] virtual std::unique_ptr<Device> open_another() const = 0;

  Choices choices_;
  std::size_t held_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  std::mutex siblings_mutex_;
  std::vector<std::unique_ptr<Device>> idle_siblings_;
};

std::unique_ptr<Device> open_cpu();

/// Loads the CUDA module and opens a context. Throws, with the reason, where there is no usable GPU.
std::unique_ptr<Device> open_cuda(int ordinal);

/// 0 without a driver.
int count_gpus();

// These three do not load the driver.

/// The GPU that has this memory, or nothing if the host does.
std::optional<int> gpu_holding(const void* memory);

/// The CUDA context of the calling thread, which any use of a GPU replaces. Null if there is none.
void* current_cuda_context();
void set_cuda_context(void* context);

}  // namespace mrirecon
