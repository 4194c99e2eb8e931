#include <algorithm>
#include <array>

#include "primitives/core/buffer.hpp"
#include "primitives/fft/line_stages.cuh"
#include "primitives/toeplitz/chain.cuh"
#include "primitives/toeplitz/fused_passes.cuh"

namespace mrirecon::toeplitz {
namespace {

using cuda::check;
using line_stages::allow_shared;

/// The most of the spectrum along the outermost axis to hold. Longer runs of pairs read x and y less often: at 256^3 on
/// an H100, half of this costs 1%.
constexpr Index spectrum_elements = Index{1} << 29;

/// The shared memory that every GPU from Ampere onward allows a block.
constexpr std::size_t most_shared_bytes = std::size_t{99} * 1024;

const FusedPasses& passes_for(Index size) {
  return *std::ranges::find_if(fused_passes(), [&](const FusedPasses& p) { return p.half_length() >= size; });
}

/// One axis: its kernels and their twiddles.
struct FusedAxis {
  FusedAxis(Device& device, Index size) : passes(passes_for(size)), padded(Index{2} * passes.half_length()) {
    twiddles = to_device(device, line_stages::twiddle_table(passes.radix, passes.threads));
    allow_shared(passes.convolve, passes.row_shared_bytes);
    for (auto* kernel : {passes.expand, passes.contract, passes.combine}) {
      allow_shared(kernel, passes.strided_shared_bytes);
    }
  }

  void launch(void (*kernel)(StridedPass), const StridedPass& pass, Index pairs, Index slabs,
              cudaStream_t stream) const {
    cuda::launch(kernel, dim3(pairs, ceil_div(pass.columns, passes.columns), slabs), passes.columns * passes.threads,
                 passes.strided_shared_bytes, stream, pass);
  }

  FusedPasses passes;
  Index padded;
  Buffer<Complex> twiddles;
};

/// y[i] = sum over groups of parts[group][i]
__global__ void sum_groups(const Complex* __restrict__ parts, int groups, Index size, Complex* y) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= size) return;
  Complex sum{0, 0};
#pragma unroll 8
  for (int group = 0; group < groups; ++group) sum += parts[group * size + i];
  y[i] = sum;
}

/// How much of a problem one launch takes, and the workspace for that, in elements.
struct Launches {
  Launches(Device& device, const Toeplitz::Spec& spec, Index plane_run_elements) {
    const bool volume = spec.shape.z > 1;
    for (int axis = 0; axis < (volume ? 3 : 2); ++axis)
      grid[axis] = Index{2} * passes_for(spec.shape[axis]).half_length();
    const int outermost = volume ? 2 : 1;
    const Index columns = voxels(spec.shape) / spec.shape[outermost];
    const Index all_pairs = spec.channels * spec.terms;
    const Index pair_elements = grid[outermost] * columns;
    const Index at_once = std::clamp<Index>(spectrum_elements / pair_elements, 1, spec.pairs_at_once);
    // Mixed items go together. Their kernels are large and are read once for each run, so runs are longer.
    const Index most_pairs =
        spec.is_mixed() ? std::clamp<Index>(2 * spectrum_elements / (pair_elements * spec.batch), 1, spec.pairs_at_once)
                        : at_once;
    pairs = ceil_div(all_pairs, ceil_div(all_pairs, most_pairs));
    if (spec.is_mixed())
      pairs = std::min({ceil_div(pairs, MixedPass::pairs_each) * MixedPass::pairs_each, most_pairs, all_pairs});
    items = spec.is_mixed() ? spec.batch : volume ? 1 : std::min<Index>({at_once / pairs, spec.batch, 65535});
    spectrum = items * pairs * pair_elements;

    const Index tiles = ceil_div(columns, passes_for(spec.shape[outermost]).columns) * items;
    groups = std::clamp<Index>(2 * cuda::multiprocessors(device) / tiles, 1, pairs);
    groups = ceil_div(pairs, ceil_div(pairs, groups));
    if (groups > 1) parts = groups * items * voxels(spec.shape);

    if (!volume || plane_run_elements == 0) return;
    const Index plane_elements = items * pairs * grid.y * spec.shape.x;
    planes = std::clamp<Index>(plane_run_elements / plane_elements, 1, grid.z);
    plane_work = planes * plane_elements;
  }

  Shape grid{1, 1, 1};
  Index pairs = 1;
  Index items = 1;
  Index planes = 1;
  /// Where an image has too few tiles to fill the GPU, groups of pairs are combined apart, into parts.
  Index groups = 1;
  Index spectrum = 0;
  Index parts = 0;
  Index plane_work = 0;
};

/// Three launches in 2D and five in 3D, for a run of pairs at a time. The outermost axis is transformed into
/// `spectrum_`. In 3D its planes then go through the inner three passes a few at a time, so that their doubled form
/// stays in the L2 cache, on two streams, so that one fills the gaps between the other's launches. With
/// `plane_run_elements` of 0, a Chain takes those three passes instead.
class FusedOnCuda final : public Toeplitz {
 public:
  FusedOnCuda(Device& device, const Spec& spec, Index plane_run_elements)
      : device_(device),
        spec_(spec),
        volume_(spec.shape.z > 1),
        x_(device, spec.shape.x),
        y_(device, spec.shape.y),
        z_(device, spec.shape.z),
        columns_(volume_ ? spec.shape.x * spec.shape.y : spec.shape.x),
        pairs_(spec.channels * spec.terms),
        launches_(device, spec, plane_run_elements),
        kernels_(device, spec.kernels() * voxels(launches_.grid)),
        spectrum_(device, launches_.spectrum),
        parts_(device, launches_.parts) {
    if (spec.is_mixed()) allow_shared(x_.passes.mix, most_shared_bytes);
    if (plane_run_elements == 0) chain_.emplace(device, x_.passes.half_length(), launches_.pairs * z_.padded);
    for (Buffer<Complex>& work : plane_work_) work = Buffer<Complex>(device, launches_.plane_work);
  }

  static Outline outline(Device& device, const Spec& spec, Index plane_run_elements) {
    const Launches launches(device, spec, plane_run_elements);
    const Shape& grid = launches.grid;
    Footprint all = held<Complex>(grid.x + grid.y + grid.z) + held<float>(spec.kernels() * voxels(grid)) +
                    held<Complex>(launches.spectrum + launches.parts + 2 * launches.plane_work);
    if (plane_run_elements == 0) all += Chain::footprint(device, static_cast<int>(grid.x / 2), launches.pairs * grid.z);
    return {all, grid};
  }

  static bool supports(const Spec& spec) {
    for (int axis = 0; axis < (spec.shape.z > 1 ? 3 : 2); ++axis) {
      if (spec.coupling_of(axis) != Coupling::padded) return false;
      if (spec.shape[axis] > fused_passes().back().half_length()) return false;
    }
    return !spec.is_mixed() || (spec.batch <= MixedPass::most_items &&
                                passes_for(spec.shape.x).mixed_shared_bytes(spec.batch) <= most_shared_bytes);
  }

  [[nodiscard]] Shape grid() const override { return launches_.grid; }

  void set_kernel(Index index, const float* kernel) override {
    device_.copy(kernels_.data() + index * voxels(grid()), kernel, voxels(grid()) * sizeof(float));
  }

  void apply(const Factors& factors, const Complex* x, Complex* y) override {
    cudaStream_t stream = cuda::stream_of(device_);
    const Index volume = voxels(spec_.shape);
    const FusedAxis& axis = outermost();
    StridedPass pass{};
    pass.size = static_cast<int>(volume / columns_);
    pass.columns = static_cast<int>(columns_);
    pass.twiddles = axis.twiddles.data();
    pass.weighting = {spec_, factors};
    for (Index item = 0; item < spec_.batch; item += launches_.items) {
      const Index items = std::min(launches_.items, spec_.batch - item);
      pass.first_item = item;
      for (Index first = 0; first < pairs_; first += launches_.pairs) {
        pass.first_pair = static_cast<int>(first);
        pass.pairs = static_cast<int>(std::min(launches_.pairs, pairs_ - first));
        pass.spectrum = {spectrum_.data(), columns_, axis.padded * columns_, pass.pairs * axis.padded * columns_};
        pass.add = first > 0;
        pass.signal = {const_cast<Complex*>(x) + item * volume, columns_, 0, volume};
        axis.launch(axis.passes.expand, pass, pass.pairs, items, stream);
        if (chain_) {
          chain_planes(pass);
        } else if (volume_) {
          convolve_planes(pass, stream);
        } else {
          convolve_rows(pass, pass.spectrum, 0, spec_.is_mixed() ? 1 : items, stream);
        }
        pass.signal = {launches_.groups > 1 ? parts_.data() : y + item * volume, columns_, items * volume, volume};
        axis.launch(axis.passes.combine, pass, launches_.groups, items, stream);
      }
      if (launches_.groups > 1) {
        constexpr int threads = 256;
        cuda::launch(sum_groups, ceil_div(items * volume, threads), threads, 0, stream, parts_.data(),
                     static_cast<int>(launches_.groups), items * volume, y + item * volume);
      }
    }
  }

 private:
  [[nodiscard]] const FusedAxis& outermost() const { return volume_ ? z_ : y_; }

  /// A slab is a plane of the spectrum along z in 3D, and an item in 2D.
  void convolve_rows(const StridedPass& outer, const Stack& rows, Index first_plane, Index slabs, cudaStream_t stream) {
    const Index kernel_size = voxels(grid());
    const Index plane_size = x_.padded * y_.padded;
    const Index item_stride = spec_.kernels_per_item ? spec_.terms * kernel_size : 0;
    const RowPass pass{rows,
                       static_cast<int>(spec_.shape.x),
                       x_.twiddles.data(),
                       kernels_.data() + outer.first_item * item_stride + first_plane * plane_size,
                       kernel_size,
                       volume_ ? plane_size : item_stride,
                       outer.first_pair,
                       static_cast<int>(spec_.channels),
                       1.0F / static_cast<float>(kernel_size)};
    if (spec_.is_mixed()) {
      return cuda::launch(
          x_.passes.mix, dim3(ceil_div(outer.pairs, MixedPass::pairs_each), y_.padded, slabs),
          MixedPass::pairs_each * x_.passes.threads * spec_.matrix().items, x_.passes.mixed_shared_bytes(spec_.batch),
          stream,
          MixedPass{pass, outer.pairs, spec_.matrix(), outer.pairs * rows.pair_stride, spec_.terms * kernel_size});
    }
    cuda::launch(x_.passes.convolve, dim3(outer.pairs, y_.padded / x_.passes.rows, slabs),
                 x_.passes.rows * x_.passes.threads, x_.passes.row_shared_bytes, stream, pass);
  }

  void chain_planes(const StridedPass& outer) {
    const Index kernel_size = voxels(grid());
    chain_->launch({{spectrum_.data(), spec_.shape.x, outer.spectrum.pair_stride, columns_},
                    static_cast<int>(spec_.shape.x),
                    static_cast<int>(spec_.shape.y),
                    static_cast<int>(outer.pairs * z_.padded),
                    outer.pairs,
                    outer.first_pair,
                    static_cast<int>(spec_.channels),
                    x_.twiddles.data(),
                    kernels_.data() + (spec_.kernels_per_item ? outer.first_item * spec_.terms * kernel_size : 0),
                    kernel_size,
                    1.0F / static_cast<float>(kernel_size)});
  }

  void convolve_planes(const StridedPass& outer, cudaStream_t main) {
    const std::array streams{main, side_stream_.get()};
    const Index width = spec_.shape.x;
    StridedPass pass{};
    pass.size = static_cast<int>(spec_.shape.y);
    pass.columns = static_cast<int>(width);
    pass.twiddles = y_.twiddles.data();
    // The pairs of mixed items follow one another.
    const Index arrays = launches_.items * outer.pairs;
    order(main, streams[1]);
    for (Index plane = 0; plane < z_.padded; plane += launches_.planes) {
      const Index turn = plane / launches_.planes % 2;
      const Index planes = std::min(launches_.planes, z_.padded - plane);
      pass.signal = {spectrum_.data() + plane * columns_, width, outer.spectrum.pair_stride, columns_};
      pass.spectrum = {plane_work_[turn].data(), width, y_.padded * width, arrays * y_.padded * width};
      y_.launch(y_.passes.expand, pass, arrays, planes, streams[turn]);
      convolve_rows(outer, pass.spectrum, plane, planes, streams[turn]);
      y_.launch(y_.passes.contract, pass, arrays, planes, streams[turn]);
    }
    order(streams[1], main);
  }

  /// What is queued on `later` from now on waits for what `earlier` holds now.
  void order(cudaStream_t earlier, cudaStream_t later) {
    check(cudaEventRecord(event_.get(), earlier));
    check(cudaStreamWaitEvent(later, event_.get()));
  }

  Device& device_;
  Spec spec_;
  bool volume_;
  FusedAxis x_;
  FusedAxis y_;
  FusedAxis z_;
  /// The lines of the outermost pass.
  Index columns_;
  Index pairs_;
  Launches launches_;
  Buffer<float> kernels_;
  Buffer<Complex> spectrum_;
  Buffer<Complex> parts_;
  std::optional<Chain> chain_;
  std::array<Buffer<Complex>, 2> plane_work_;
  cuda::Owned<cudaStream_t> side_stream_ = cuda::make_stream();
  cuda::Owned<cudaEvent_t> event_ = cuda::make_event();
};

bool supports_volume(const Toeplitz::Spec& spec) { return spec.shape.z > 1 && FusedOnCuda::supports(spec); }

bool supports_chain(const Toeplitz::Spec& spec) {
  if (!supports_volume(spec) || spec.is_mixed()) return false;
  const int half_length = passes_for(spec.shape.x).half_length();
  return passes_for(spec.shape.y).half_length() == half_length && Chain::supports(half_length);
}

bool supports_mixed_volume(const Toeplitz::Spec& spec) { return spec.is_mixed() && supports_volume(spec); }

// The parameter is the size of each stream's planes. 2^21 elements suit the L2 cache of an H100, where twice as many
// cost 8%; the others are for smaller caches, and for GPUs that would rather have fewer launches. One plane of
// mixed items would not fit the cache anyway.
[[maybe_unused]] const bool added = cuda::add_variants<Toeplitz>(
    {{"chained", construct<Toeplitz, FusedOnCuda, Index{0}>, supports_chain},
     {"fused-long", construct<Toeplitz, FusedOnCuda, Index{1} << 26>, supports_mixed_volume},
     {"fused", construct<Toeplitz, FusedOnCuda, Index{1} << 21>, FusedOnCuda::supports},
     {"fused-narrow", construct<Toeplitz, FusedOnCuda, Index{1} << 19>, supports_volume},
     {"fused-wide", construct<Toeplitz, FusedOnCuda, Index{1} << 24>, supports_volume}});

}  // namespace
}  // namespace mrirecon::toeplitz
