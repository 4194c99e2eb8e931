#include <algorithm>
#include <mutex>

#include "primitives/core/buffer.hpp"
#include "primitives/core/cuda.cuh"
#include "primitives/exact_sum/phasor.cuh"
#include "primitives/exact_sum/variants.hpp"

namespace mrirecon::exact {
namespace {

using cuda::check;

/// Warps drift apart within a tile, and a longer one falls out of the constant cache: on an H100, 512 is 16% slower.
constexpr int tile_nodes = 256;
constexpr int threads = 64;

/// Every thread reads the same input at the same time, which is what constant memory is fast at.
__constant__ Node tile[tile_nodes];

/// There is one `tile` for each GPU in the whole process. While this lives, `stream` has it: its work is queued in one
/// piece, behind that of the stream which had it last.
class TileLease {
 public:
  explicit TileLease(cudaStream_t stream) : stream_(stream) {
    // The events are never destroyed, since the runtime may shut down before they would be.
    static std::map<int, cudaEvent_t> last_uses;
    int ordinal = 0;
    check(cudaGetDevice(&ordinal));
    if (!last_uses.contains(ordinal)) last_uses.emplace(ordinal, cuda::make_event().release());
    last_use_ = last_uses.at(ordinal);
    check(cudaStreamWaitEvent(stream, last_use_));
  }
  TileLease(const TileLease&) = delete;
  TileLease& operator=(const TileLease&) = delete;
  ~TileLease() { cudaEventRecord(last_use_, stream_); }

 private:
  static inline std::mutex mutex;
  std::scoped_lock<std::mutex> lock_{mutex};
  cudaStream_t stream_;
  cudaEvent_t last_use_;
};

struct TileSum {
  const Node* outputs;
  Index output_count;
  /// The values of the tile's inputs, and the distance from channel to channel.
  const Complex* in;
  Index input_count;
  int nodes;
  Complex* out;
  /// From one of a thread's outputs to the next. For `Regular` outputs, which are voxels, also the step in their place.
  Index stride;
  Triple<std::uint32_t> step;
};

/// Adds a tile's terms to `Outputs` outputs a thread, for `Group` channels. Blocks are (outputs, group of channels).
/// The sine and cosine units are the limit, with two operations a term. The other units come close behind, and are
/// relieved where a thread's outputs are evenly spaced, so that each phase follows from the last by one addition.
template <int Outputs, int Group, bool Field, bool Regular>
__global__ void __launch_bounds__(threads) add_tile(const TileSum work) {
  const Index first = Index{blockIdx.x} * threads + threadIdx.x;
  if (first >= work.stride) return;
  const Complex* __restrict__ in = work.in + blockIdx.y * Group * work.input_count;
  Node own[Outputs];
#pragma unroll
  for (int i = 0; i < Outputs; ++i) {
    own[i] = work.outputs[first + i * work.stride < work.output_count ? first + i * work.stride : 0];
    own[i].slope *= static_cast<float>(two_pi);
  }
  Complex sums[Outputs][Group] = {};
#pragma unroll 4
  for (int j = 0; j < work.nodes; ++j) {
    const Node node = tile[j];
    Complex values[Group];
#pragma unroll
    for (int c = 0; c < Group; ++c) values[c] = in[c * work.input_count + j];
    const std::uint32_t advance = fixed_phase(work.step, node.place);
    std::uint32_t phase = 0;
#pragma unroll
    for (int i = 0; i < Outputs; ++i) {
      phase = Regular && i > 0 ? phase + advance : fixed_phase(own[i].place, node.place);
      const Complex wave = fast_phasor(Field ? radians(phase) + own[i].slope * node.slope : radians(phase));
#pragma unroll
      for (int c = 0; c < Group; ++c) {
        sums[i][c] = {sums[i][c].re + wave.re * values[c].re - wave.im * values[c].im,
                      sums[i][c].im + wave.re * values[c].im + wave.im * values[c].re};
      }
    }
  }
#pragma unroll
  for (int i = 0; i < Outputs; ++i) {
    const Index output = first + i * work.stride;
    if (output >= work.output_count) break;
#pragma unroll
    for (int c = 0; c < Group; ++c) work.out[(blockIdx.y * Group + c) * work.output_count + output] += sums[i][c];
  }
}

template <int Outputs>
class DirectOnCuda final : public ExactSum {
 public:
  DirectOnCuda(Device& device, const Spec& spec) : device_(device), has_field_(spec.has_field()) {
    const Nodes nodes(spec);
    inputs_ = to_device(device, nodes.inputs);
    outputs_ = to_device(device, nodes.outputs);
    stride_ = ceil_div(outputs_.size(), Outputs);
    // The slowest axis is cut into as many slabs as a thread has outputs, if it is long enough to share out evenly.
    const int axis = spec.shape.z > 1 ? 2 : 1;
    regular_ = spec.direction == Direction::inverse && spec.shape[axis] >= 2 * Outputs;
    if (!regular_) return;
    step_[axis] = ceil_div(spec.shape[axis], Outputs);
    stride_ = step_[axis] * (outputs_.size() / spec.shape[axis]);
  }

  void apply(const Complex* in, Complex* out, Index channels) override {
    device_.zero(out, channels * outputs_.size() * sizeof(Complex));
    if (outputs_.size() == 0) return;
    cudaStream_t stream = cuda::stream_of(device_);
    const TileLease lease(stream);

    const Index grouped = channels - channels % 4;
    for (Index first = 0; first < inputs_.size(); first += tile_nodes) {
      const auto nodes = static_cast<int>(std::min<Index>(tile_nodes, inputs_.size() - first));
      check(cudaMemcpyToSymbolAsync(tile, inputs_.data() + first, nodes * sizeof(Node), 0, cudaMemcpyDeviceToDevice,
                                    stream));
      const auto from = [&](Index channel) {
        return TileSum{outputs_.data(),
                       outputs_.size(),
                       in + channel * inputs_.size() + first,
                       inputs_.size(),
                       nodes,
                       out + channel * outputs_.size(),
                       stride_,
                       step_};
      };
      launch<4>(from(0), grouped / 4, stream);
      launch<1>(from(grouped), channels - grouped, stream);
    }
  }

 private:
  template <int Group>
  void launch(const TileSum& work, Index groups, cudaStream_t stream) const {
    if (groups == 0) return;
    const auto plain = regular_ ? add_tile<Outputs, Group, false, true> : add_tile<Outputs, Group, false, false>;
    const auto with_field = regular_ ? add_tile<Outputs, Group, true, true> : add_tile<Outputs, Group, true, false>;
    cuda::launch(has_field_ ? with_field : plain, dim3(ceil_div(stride_, threads), groups), threads, 0, stream, work);
  }

  Device& device_;
  bool has_field_;
  bool regular_ = false;
  Index stride_ = 0;
  Triple<std::uint32_t> step_{};
  Buffer<Node> inputs_;
  Buffer<Node> outputs_;
};

/// Whether there are outputs enough to fill a large GPU at this many a thread.
template <int Outputs>
bool fills(const ExactSum::Spec& spec) {
  return spec.outputs() >= Index{65536} * Outputs;
}

[[maybe_unused]] const bool added =
    cuda::add_variants<ExactSum>({separable_sum_on_cuda(),
                                  {"direct", construct<ExactSum, DirectOnCuda<8>>, nullptr, fills<8>},
                                  {"direct-2", construct<ExactSum, DirectOnCuda<2>>}});

}  // namespace
}  // namespace mrirecon::exact
