#include <fftw3.h>
#include <omp.h>

#include <algorithm>
#include <mutex>

#include "primitives/core/buffer.hpp"
#include "primitives/fft/fft.hpp"

namespace mrirecon {
namespace {

/// FFTW's planner is global to the process.
std::mutex planner_mutex;

struct DestroyPlan {
  void operator()(fftwf_plan plan) const {
    const std::scoped_lock lock(planner_mutex);
    fftwf_destroy_plan(plan);
  }
};
using FftwPlan = std::unique_ptr<fftwf_plan_s, DestroyPlan>;

fftwf_complex* as_fftw(Complex* data) { return reinterpret_cast<fftwf_complex*>(data); }

/// The transform along the middle axis of [outer][length][inner]. Lines pass through a thread's contiguous scratch in
/// bundles, because FFTW's unmeasured plans are fast only there and measuring costs more than most scans take.
class AxisPass {
 public:
  AxisPass(Device& device, Index inner, Index length, Index outer)
      : inner_(inner),
        length_(length),
        outer_(outer),
        pitch_(pitch_for(length)),
        threads_(omp_get_max_threads()),
        scratch_(device, scratch_for(length)),
        forward_(plan(FFTW_FORWARD)),
        inverse_(plan(FFTW_BACKWARD)) {}

  static Index pitch_for(Index length) { return ceil_div(length, 8) * 8 + 8; }
  static Index scratch_for(Index length) { return 2 * bundle * pitch_for(length) * omp_get_max_threads(); }

  void execute(Complex* data, Direction direction) {
    fftwf_plan plan = direction == Direction::forward ? forward_.get() : inverse_.get();
    const bool contiguous = inner_ == 1;
    const Index lines = contiguous ? outer_ : inner_;
    const Index slabs = contiguous ? 1 : outer_;
#pragma omp parallel for collapse(2) num_threads(threads_) if (inner_ * length_ * outer_ > 8192)
    for (Index slab = 0; slab < slabs; ++slab) {
      for (Index first = 0; first < lines; first += bundle) {
        Complex* in = scratch_.data() + 2 * bundle * pitch_ * omp_get_thread_num();
        Complex* out = in + bundle * pitch_;
        const Index count = std::min(bundle, lines - first);
        if (contiguous) {
          transform_rows(plan, data + first * length_, count, in, out);
        } else {
          transform_columns(plan, data + slab * length_ * inner_ + first, count, in, out);
        }
      }
    }
  }

 private:
  static constexpr Index bundle = 16;

  FftwPlan plan(int sign) {
    const std::scoped_lock lock(planner_mutex);
    return FftwPlan(fftwf_plan_dft_1d(static_cast<int>(length_), as_fftw(scratch_.data()),
                                      as_fftw(scratch_.data() + bundle * pitch_), sign, FFTW_ESTIMATE));
  }

  void transform_rows(fftwf_plan plan, Complex* rows, Index count, Complex* in, Complex* out) const {
    for (Index line = 0; line < count; ++line) {
      std::copy_n(rows + line * length_, length_, in);
      fftwf_execute_dft(plan, as_fftw(in), as_fftw(out));
      std::copy_n(out, length_, rows + line * length_);
    }
  }

  void transform_columns(fftwf_plan plan, Complex* columns, Index count, Complex* in, Complex* out) const {
    for (Index i = 0; i < length_; ++i) {
      for (Index line = 0; line < count; ++line) in[line * pitch_ + i] = columns[i * inner_ + line];
    }
    for (Index line = 0; line < count; ++line) {
      fftwf_execute_dft(plan, as_fftw(in + line * pitch_), as_fftw(out + line * pitch_));
    }
    for (Index i = 0; i < length_; ++i) {
      for (Index line = 0; line < count; ++line) columns[i * inner_ + line] = out[line * pitch_ + i];
    }
  }

  Index inner_;
  Index length_;
  Index outer_;
  /// Keeps lines aligned, and off the same cache sets.
  Index pitch_;
  int threads_;
  Buffer<Complex> scratch_;
  FftwPlan forward_;
  FftwPlan inverse_;
};

class FftwFft final : public Fft {
 public:
  FftwFft(Device& device, const Spec& spec) {
    Index outer = 1;
    for (const Axis& axis : spec) outer *= axis.size;
    Index inner = 1;
    for (const Axis& axis : spec) {
      outer /= axis.size;
      if (axis.transformed && axis.size > 1) passes_.emplace_back(device, inner, axis.size, outer);
      inner *= axis.size;
    }
  }

  static Footprint outline(Device& /*device*/, const Spec& spec) {
    Footprint passes;
    for (const Axis& axis : spec) {
      if (axis.transformed && axis.size > 1) passes += held<Complex>(AxisPass::scratch_for(axis.size));
    }
    return passes;
  }

  void execute(Complex* data, Direction direction) override {
    for (AxisPass& pass : passes_) pass.execute(data, direction);
  }

 private:
  std::vector<AxisPass> passes_;
};

}  // namespace

std::unique_ptr<Fft> plan_fft(Device& device, const Fft::Spec& spec) {
  return select<Fft>(device, spec, {{"fftw", construct<Fft, FftwFft>}});
}

Footprint fft_footprint(Device& device, const Fft::Spec& spec) {
  return outline_of<Fft>(device, spec, {{"fftw", construct<Fft, FftwFft>}});
}

}  // namespace mrirecon
