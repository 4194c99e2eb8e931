#pragma once

#include "boundary.hpp"
#include "primitives/core/device.hpp"
#include "recon/regularisers/choice.hpp"

/// The caller's own functions on arrays.
namespace mrirecon::v1 {

/// The call into an operator that this thread is in, for as long as this lasts. The parts of an operator find the
/// caller's stream here.
class OperatorCall {
 public:
  OperatorCall(const Call& own, Stream callers) : call(own), stream(callers), outer_(std::exchange(innermost_, this)) {}
  OperatorCall(const OperatorCall&) = delete;
  OperatorCall& operator=(const OperatorCall&) = delete;
  ~OperatorCall() { innermost_ = outer_; }

  static const OperatorCall& current() { return *innermost_; }

  const Call& call;
  const Stream stream;

 private:
  static inline thread_local const OperatorCall* innermost_ = nullptr;
  const OperatorCall* outer_;
};

/// Calls a function with arrays of the device, in the order of the stream, or with copies of them on the host.
void call_on_arrays(const Call& call, Device& device, Memory memory, const Function& function, Arrays arrays);

/// Takes the denoiser out of the options, if they have one, as a regulariser that lasts for this call.
std::optional<RegularizerChoice> take_denoiser(Options& options, const Call& call, Stream stream);

}  // namespace mrirecon::v1
