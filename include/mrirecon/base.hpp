#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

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
