#include "boundary.hpp"

#include <omp.h>

#include "io/utf8.hpp"
#include "io/version.hpp"
#include "primitives/core/device.hpp"

namespace mrirecon::v1 {
namespace {

/// Not a std::exception, so that no handler on the way takes it for the library's own.
struct FromCaller {
  std::exception_ptr thrown;
};

}  // namespace

std::string version() { return mrirecon::version(); }

Error::~Error() = default;
Cancelled::~Cancelled() = default;

struct MRIRECON_HIDDEN Options::State {
  Parameters parameters;
  /// With one, the regulariser has a name that no table knows, so a call that cannot take it refuses it.
  std::optional<Denoiser> denoiser = {};
};

Parameters Access::parameters(const Options& options) {
  return options.state_ ? options.state_->parameters : Parameters();
}

std::optional<Denoiser> Access::denoiser(const Options& options) {
  return options.state_ ? options.state_->denoiser : std::nullopt;
}

Options& Options::set_denoiser(Denoiser denoiser) {
  if (!denoiser.apply) throw Error("the denoiser has no function");
  set("regularizer", "denoiser");
  state_ = std::make_shared<State>(State{state_->parameters, std::move(denoiser)});
  return *this;
}

Options& Options::set(const std::string& name, const std::string& value) {
  State changed{Access::parameters(*this), name == "regularizer" ? std::nullopt : Access::denoiser(*this)};
  changed.parameters[name] = value;
  state_ = std::make_shared<State>(std::move(changed));
  return *this;
}

Options& Options::set(const std::string& name, double value) { return set(name, fmt::format("{}", value)); }

void refuse_unknown(const std::vector<std::string>& names) {
  if (!names.empty()) throw Error(fmt::format("this call takes no option named {}", fmt::join(names, " or ")));
}

void read_options(const Options& options, const OptionTable& table) {
  refuse_unknown(apply_parameters(Access::parameters(options), table));
}

ThreadSettings::ThreadSettings(bool with_gpu) : threads_(omp_get_max_threads()), locale_(uselocale(nullptr)) {
  if (with_gpu) cuda_context_ = current_cuda_context();
}

void ThreadSettings::restore() const {
  omp_set_num_threads(threads_);
  uselocale(locale_);
  if (cuda_context_) set_cuda_context(*cuda_context_);
}

Call::Call(bool with_gpu) : with_gpu_(with_gpu), callers_(with_gpu) {
  // Numbers in options and files have a decimal point wherever the host is.
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  uselocale(plain);
}

void Call::use_threads(std::optional<int> threads) {
  if (threads) omp_set_num_threads(*threads);
}

void Call::call_back(const std::function<void()>& callback) const {
  const ThreadSettings ours(with_gpu_);
  callers_.restore();
  try {
    callback();
  } catch (const std::exception&) {
    throw FromCaller{std::current_exception()};
  }
}

void Call::report(const Progress& progress, double fraction) const {
  bool goes_on = true;
  if (progress) call_back([&] { goes_on = progress(fraction); });
  if (!goes_on) throw Cancelled("the work was cancelled");
}

void Call::translate() {
  try {
    throw;
  } catch (const FromCaller& callers) {
    std::rethrow_exception(callers.thrown);
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(valid_utf8(error.what()));
  }
}

}  // namespace mrirecon::v1
