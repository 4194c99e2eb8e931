#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#define MRIRECON_API [[gnu::visibility("default")]]

/// Write `mrirecon::Options`, without the v1.
namespace mrirecon::v1 {

using Complex = std::complex<float>;

/// Such as "1.2.3".
MRIRECON_API std::string version();

/// What the library throws, but for std::bad_alloc and what a callback threw. Its text names the cause.
class MRIRECON_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  ~Error() override;
};

/// The caller stopped the work.
class MRIRECON_API Cancelled : public Error {
 public:
  using Error::Error;
  ~Cancelled() override;
};

/// Gets the fraction that is done, on the calling thread. Returning false cancels.
using Progress = std::function<bool(double fraction)>;

/// One, two or three extents. The first axis runs fastest.
using Shape = std::vector<std::int64_t>;

/// The caller's CUDA stream. A call sees all that was queued there before it, and what is queued there later sees its
/// result. An operator waits on the host only to solve, to build its normal form, or for an array that is not on the
/// GPU.
struct Stream {
  /// A cudaStream_t. Null is the legacy default stream.
  void* cuda = nullptr;
};

/// What a function of the caller's works on. It fills `out`, leaves `in` as it is, and keeps neither.
struct Arrays {
  std::span<const Complex> in;
  std::span<Complex> out;
  /// That of `in`.
  Shape shape;
  /// For arrays on a GPU: the stream on which to queue the work, which need not be waited for, and the GPU's number.
  Stream stream = {};
  int gpu = -1;
};

using Function = std::function<void(const Arrays&)>;

/// Whether such a function takes arrays wherever the work is, without a copy, or always on the host.
enum class Memory { device, host };

/// A regulariser of the caller's, as its proximal map or as a denoiser in place of that. It gets one image at a time,
/// and a threshold in that image's units.
struct Denoiser {
  std::function<void(const Arrays&, float threshold)> apply;
  Memory memory = Memory::device;
};

/// Settings, named and valued as the command's flags are, without the dashes:
///
///     Options().set("pipeline", "sense").set("lambda", 0.01).set("complex")
///
/// The call that is given them throws for a name that it does not take, or a value that is not valid.
class MRIRECON_API Options {
 public:
  /// These replace any earlier value. An empty text stands for the default.
  Options& set(const std::string& name, const std::string& value = "true");
  Options& set(const std::string& name, double value);
  /// Takes the place of `regularizer`, in a solve or in the reconstruction of a file. The latter may call it from other
  /// threads, one at a time.
  Options& set_denoiser(Denoiser denoiser);

 private:
  friend struct Access;
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace mrirecon::v1

#ifndef MRIRECON_IMPLEMENTATION
namespace mrirecon {
using namespace v1;
}  // namespace mrirecon
#endif
