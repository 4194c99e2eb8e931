#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "mrirecon/mrirecon.hpp"

/// What the parts of the extension share.
namespace mrirecon::python {

namespace nb = nanobind;

using Settings = std::map<std::string, std::string>;
using Path = std::filesystem::path;

/// Releases the GIL for a call. A daemon thread that asks for it back once Python is shutting down is killed in the
/// middle of C++ code, so an exit first stops the calls in flight.
class InFlight {
 public:
  InFlight() {
    stop_if_exiting();
    ++calls;
    thread_ = PyEval_SaveThread();
  }
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  ~InFlight() {
    PyEval_RestoreThread(thread_);
    --calls;
  }

  /// With the GIL held.
  static void stop_if_exiting() {
    if (!exiting || *exiting == std::this_thread::get_id()) return;
    PyErr_SetNone(PyExc_SystemExit);
    throw nb::python_error();
  }

  static void before_exit() {
    exiting = std::this_thread::get_id();
    const nb::gil_scoped_release unlocked;
    while (calls > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  /// The child of a fork has only the thread that forked.
  static void after_fork() { calls = 0; }

 private:
  static inline std::atomic<int> calls = 0;
  static inline std::optional<std::thread::id> exiting;
  PyThreadState* thread_;
};

using Unlocked = nb::call_guard<InFlight>;

template <class T>
using Array = nb::ndarray<T, nb::c_contig>;

template <class T>
std::span<T> span_of(const Array<T>& array) {
  return {array.data(), array.size()};
}

inline std::vector<float> copy_of(const Array<const float>& array) {
  return {array.data(), array.data() + array.size()};
}

inline Options options_of(const Settings& settings) {
  Options options;
  for (const auto& setting : settings) options.set(setting.first, setting.second);
  return options;
}

inline Stream stream_of(std::uintptr_t address) {
  return {reinterpret_cast<void*>(address)};  // NOLINT(performance-no-int-to-ptr): Python has it as a number
}

/// Lets Python handle its signals, and tells `callback`, which may be None and must outlive the result.
inline Progress progress_of(const nb::handle& callback) {
  using Clock = std::chrono::steady_clock;
  return [&callback, due = Clock::time_point()](double fraction) mutable {
    // Taking the GIL from a busy thread can cost more than an iteration.
    if (callback.is_none() && Clock::now() < due) return true;
    const nb::gil_scoped_acquire locked;
    due = Clock::now() + std::chrono::milliseconds(50);
    InFlight::stop_if_exiting();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!callback.is_none()) callback(fraction);
    return true;
  };
}

/// A Python function, which must outlive its use, and the package whose arrays it takes: "numpy", "cupy" or "torch".
using Callback = std::pair<nb::handle, std::string>;

/// The same options with a denoiser, if there is one.
Options options_of(const Settings& settings, const std::optional<Callback>& denoiser);

void add_algebra(nb::module_& module);
void add_scans(nb::module_& module);

}  // namespace mrirecon::python
