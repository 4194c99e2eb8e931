#include <cufft.h>

#include <list>

#include "primitives/core/buffer.hpp"
#include "primitives/core/cuda.cuh"
#include "primitives/fft/fft.hpp"

namespace mrirecon::cuda {
namespace {

void check_cufft(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw Error("cuFFT failed with status {}", static_cast<int>(status));
}

struct CufftHandle {
  CufftHandle() { check_cufft(cufftCreate(&id)); }
  CufftHandle(const CufftHandle&) = delete;
  CufftHandle& operator=(const CufftHandle&) = delete;
  ~CufftHandle() { cufftDestroy(id); }

  cufftHandle id = 0;
};

/// The transform of up to three adjacent axes in [outer][axes][inner]. cuFFT batches over one index only, so an array
/// with both an inner and an outer part takes a call for each outer index.
class Pass {
 public:
  Pass(Device& device, Index inner, std::vector<long long> lengths, Index outer) {
    long long volume = 1;
    for (const long long length : lengths) volume *= length;
    const bool strided = inner > 1;
    calls_ = strided ? outer : 1;
    call_stride_ = volume * inner;
    const long long distance = strided ? 1 : volume;
    std::size_t work_bytes = 0;
    check_cufft(cufftSetAutoAllocation(plan_.id, 0));
    check_cufft(cufftMakePlanMany64(plan_.id, static_cast<int>(lengths.size()), lengths.data(), lengths.data(), inner,
                                    distance, lengths.data(), inner, distance, CUFFT_C2C, strided ? inner : outer,
                                    &work_bytes));
    work_ = Buffer<char>(device, static_cast<Index>(work_bytes));
    check_cufft(cufftSetWorkArea(plan_.id, work_.data()));
    check_cufft(cufftSetStream(plan_.id, stream_of(device)));
  }

  void execute(Complex* data, Direction direction) const {
    for (Index call = 0; call < calls_; ++call) {
      auto* array = reinterpret_cast<cufftComplex*>(data + call * call_stride_);
      check_cufft(cufftExecC2C(plan_.id, array, array, static_cast<int>(direction)));
    }
  }

 private:
  CufftHandle plan_;
  Buffer<char> work_;
  Index calls_;
  Index call_stride_;
};

class CufftFft final : public Fft {
 public:
  CufftFft(Device& device, Spec spec) : device_(device) {
    std::erase_if(spec, [](const Axis& axis) { return axis.size == 1; });
    Index total = 1;
    for (const Axis& axis : spec) total *= axis.size;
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
        passes_.emplace_back(device, inner, lengths, total / done);
      }
    }
  }
  // A plan's tables are freed at once, not in queue order.
  ~CufftFft() override { cudaStreamSynchronize(stream_); }

  void execute(Complex* data, Direction direction) override {
    stream_of(device_);
    for (const Pass& pass : passes_) pass.execute(data, direction);
  }

 private:
  Device& device_;
  cudaStream_t stream_ = stream_of(device_);
  std::list<Pass> passes_;
};

[[maybe_unused]] const bool added = add_variants<Fft>({{"cufft", construct<Fft, CufftFft>}});

}  // namespace
}  // namespace mrirecon::cuda
