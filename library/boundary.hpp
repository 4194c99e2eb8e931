#pragma once

#include <fmt/format.h>

#include <clocale>
#include <optional>

#include "engine/option.hpp"
#include "mrirecon/base.hpp"

/// For a handle's state, which would be exported with it.
#define MRIRECON_HIDDEN [[gnu::visibility("hidden")]]

/// What every public function does on the way in and out. In this namespace a plain name is the public one, and
/// `mrirecon::Name` the internal one.
namespace mrirecon::v1 {

/// The way to a handle's state.
struct Access {
  template <class Handle>
  struct Inside {
    using State = typename Handle::State;
  };
  template <class Handle>
  using State = typename Inside<Handle>::State;

  template <class Handle>
  static auto& state(Handle& handle) {
    if (!handle.state_) throw Error("this object was moved from");
    return *handle.state_;
  }

  template <class Handle>
  static auto shared(const Handle& handle) {
    state(handle);
    return handle.state_;
  }

  template <class Handle, class Pointer>
  static Handle wrap(Pointer state) {
    Handle handle;
    handle.state_ = std::move(state);
    return handle;
  }

  static Parameters parameters(const Options& options);
  static std::optional<Denoiser> denoiser(const Options& options);
};

/// Throws for any name in the list.
void refuse_unknown(const std::vector<std::string>& names);

/// Sets the options of the table, and throws for any other.
void read_options(const Options& options, const OptionTable& table);

/// What the library's work changes of a thread. They are put back when this is destroyed.
class ThreadSettings {
 public:
  explicit ThreadSettings(bool with_gpu);
  ThreadSettings(const ThreadSettings&) = delete;
  ThreadSettings& operator=(const ThreadSettings&) = delete;
  ~ThreadSettings() { restore(); }

  void restore() const;

 private:
  int threads_;
  locale_t locale_;
  std::optional<void*> cuda_context_;
};

/// One call into the library.
class Call {
 public:
  /// Runs `work(call)`, and turns what that throws into what the headers promise.
  template <class Work>
  static auto run(bool with_gpu, const Work& work) {
    try {
      const Call call(with_gpu);
      return work(call);
    } catch (...) {
      translate();
    }
  }

  static void use_threads(std::optional<int> threads);

  /// Runs the caller's code under the caller's settings. What it throws leaves `run` as it is.
  void call_back(const std::function<void()>& callback) const;
  /// Throws if the caller cancels.
  void report(const Progress& progress, double fraction) const;

 private:
  explicit Call(bool with_gpu);
  [[noreturn]] static void translate();

  bool with_gpu_;
  ThreadSettings callers_;
};

/// Owns a state that has a `device`, and frees it with that current.
template <class State>
std::shared_ptr<State> own(std::unique_ptr<State> state) {
  return {state.release(), [](State* last) {
            const ThreadSettings callers(!last->device->is_cpu());
            try {
              last->device->wait();
            } catch (const std::exception&) {
              // A GPU that has failed is released all the same.
            }
            delete last;
          }};
}

}  // namespace mrirecon::v1
