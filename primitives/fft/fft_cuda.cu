#include <cufft.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <numeric>

#include "primitives/core/buffer.hpp"
#include "primitives/core/cuda.cuh"
#include "primitives/fft/fft.hpp"

namespace mrirecon::cuda {
namespace {

/// Guards every call of cuFFT. Without it, the kernels of version 12.0 now and then meet an illegal address when
/// several threads plan and transform at once, though each has plans of its own.
std::mutex cufft_mutex;

template <class Function, class... Arguments>
void call_cufft(Function function, Arguments... arguments) {
  const std::scoped_lock lock(cufft_mutex);
  const cufftResult status = function(arguments...);
  if (status != CUFFT_SUCCESS) throw Error("cuFFT failed with status {}", static_cast<int>(status));
}

struct CufftHandle {
  CufftHandle() { call_cufft(cufftCreate, &id); }
  CufftHandle(const CufftHandle&) = delete;
  CufftHandle& operator=(const CufftHandle&) = delete;
  ~CufftHandle() {
    const std::scoped_lock lock(cufft_mutex);
    cufftDestroy(id);
  }

  cufftHandle id = 0;
};

/// The transform of up to three adjacent axes in [outer][axes][inner].
struct PassShape {
  Index inner;
  std::vector<long long> lengths;
  Index outer;

  [[nodiscard]] long long volume() const {
    return std::accumulate(lengths.begin(), lengths.end(), 1LL, std::multiplies<>());
  }
  bool operator==(const PassShape&) const = default;
  bool operator<(const PassShape& other) const {
    return std::tie(inner, lengths, outer) < std::tie(other.inner, other.lengths, other.outer);
  }

  /// Calls cufftMakePlanMany64, or cufftGetSizeMany64, which takes the same. Returns the bytes of the work area.
  template <class Planner>
  [[nodiscard]] Index pass_to(Planner planner, cufftHandle plan) const {
    std::vector<long long> sizes = lengths;
    const long long distance = inner > 1 ? 1 : volume();
    std::size_t work_bytes = 0;
    call_cufft(planner, plan, static_cast<int>(sizes.size()), sizes.data(), sizes.data(), inner, distance, sizes.data(),
               inner, distance, CUFFT_C2C, inner > 1 ? inner : outer, &work_bytes);
    return static_cast<Index>(work_bytes);
  }
};

std::vector<PassShape> passes_of(Fft::Spec spec) {
  std::erase_if(spec, [](const Fft::Axis& axis) { return axis.size == 1; });
  Index total = 1;
  for (const Fft::Axis& axis : spec) total *= axis.size;
  std::vector<PassShape> passes;
  Index done = 1;
  for (auto axis = spec.begin(); axis != spec.end();) {
    const Index inner = done;
    std::vector<long long> lengths;
    for (; axis != spec.end() && axis->transformed && lengths.size() < 3; ++axis) {
      lengths.insert(lengths.begin(), axis->size);
      done *= axis->size;
    }
    if (lengths.empty()) {
      done *= (axis++)->size;
    } else {
      passes.push_back({inner, lengths, total / done});
    }
  }
  return passes;
}

struct CufftPlan {
  CufftPlan(const PassShape& planned, cudaStream_t queue) : shape(planned), stream(queue) {
    call_cufft(cufftSetAutoAllocation, handle.id, 0);
    work_bytes = shape.pass_to(cufftMakePlanMany64, handle.id);
    // The device's queue does not wait for the default one, on which cuFFT may still be filling the plan's tables.
    check(cudaStreamSynchronize(cudaStreamLegacy));
    call_cufft(cufftSetStream, handle.id, stream);
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  // A plan's tables are freed at once, not in queue order.
  ~CufftPlan() { cudaStreamSynchronize(stream); }

  PassShape shape;
  cudaStream_t stream;
  CufftHandle handle;
  Index work_bytes = 0;
};

/// Slice after slice asks for the same plans, and making one takes milliseconds under the lock. So each queue keeps the
/// latest, without their work areas.
class IdlePlans {
 public:
  /// A list of one.
  std::list<CufftPlan> take(const PassShape& shape, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    std::list<CufftPlan> taken;
    const auto found = std::ranges::find(idle_, shape, &CufftPlan::shape);
    found != idle_.end() ? taken.splice(taken.end(), idle_, found) : void(taken.emplace_back(shape, stream));
    return taken;
  }

  void give_back(std::list<CufftPlan>& plan) {
    constexpr std::size_t most = 8;
    const std::scoped_lock lock(mutex_);
    idle_.splice(idle_.begin(), plan);
    if (idle_.size() > most) idle_.pop_back();
  }

 private:
  /// A caller of the library may free an operator on any thread.
  std::mutex mutex_;
  std::list<CufftPlan> idle_;
};

/// cuFFT batches over one index only, so an array with both an inner and an outer part takes a call for each outer
/// index.
class Pass {
 public:
  Pass(Device& device, const PassShape& shape)
      : idle_(cache_of(device).get<IdlePlans>()),
        plan_(idle_.take(shape, stream_of(device))),
        work_(device, plan_.front().work_bytes),
        calls_(shape.inner > 1 ? shape.outer : 1),
        call_stride_(shape.volume() * shape.inner) {
    call_cufft(cufftSetWorkArea, plan_.front().handle.id, work_.data());
  }
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() { idle_.give_back(plan_); }

  void execute(Complex* data, Direction direction) const {
    for (Index call = 0; call < calls_; ++call) {
      auto* array = reinterpret_cast<cufftComplex*>(data + call * call_stride_);
      call_cufft(cufftExecC2C, plan_.front().handle.id, array, array, static_cast<int>(direction));
    }
  }

 private:
  IdlePlans& idle_;
  std::list<CufftPlan> plan_;
  Buffer<char> work_;
  Index calls_;
  Index call_stride_;
};

class CufftFft final : public Fft {
 public:
  CufftFft(Device& device, const Spec& spec) : device_(device) {
    for (const PassShape& shape : passes_of(spec)) passes_.emplace_back(device, shape);
  }

  /// Asking cuFFT takes nearly as long as planning, so its answers are kept.
  static Footprint outline(Device& device, const Spec& spec) {
    static std::mutex mutex;
    static std::map<PassShape, Index> work_bytes;
    stream_of(device);
    const std::scoped_lock lock(mutex);
    Footprint passes;
    for (const PassShape& shape : passes_of(spec)) {
      if (!work_bytes.contains(shape)) work_bytes.emplace(shape, shape.pass_to(cufftGetSizeMany64, CufftHandle().id));
      passes += held<char>(work_bytes.at(shape));
    }
    return passes;
  }

  void execute(Complex* data, Direction direction) override {
    stream_of(device_);
    for (const Pass& pass : passes_) pass.execute(data, direction);
  }

 private:
  Device& device_;
  std::list<Pass> passes_;
};

[[maybe_unused]] const bool added = add_variants<Fft>({{"cufft", construct<Fft, CufftFft>}});

}  // namespace
}  // namespace mrirecon::cuda
