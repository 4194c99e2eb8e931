#pragma once

#include "primitives/core/buffer.hpp"
#include "primitives/toeplitz/fused_passes.cuh"

namespace mrirecon::toeplitz {

/// The arguments of the 2D convolution of every plane of a run of pairs, in place. A unit is one plane of one pair.
struct ChainPass {
  Stack planes;
  int width;
  int height;
  int units;
  int pairs;
  int first_pair;
  int channels;
  const Complex* twiddles;
  const float* kernels;
  Index term_stride;
  float scale;
  /// The units by which each pass follows the one before.
  int lag = 0;
  int slots = 0;
  Complex* ring = nullptr;
  /// The finished tasks of each unit, and after those the next task to be taken.
  unsigned* counters = nullptr;
};

/// The three inner passes of a volume in one launch, for planes whose two axes have the same half-length.
class Chain {
 public:
  static bool supports(int half_length);

  Chain(Device& device, int half_length, Index most_units);
  static Footprint footprint(Device& device, int half_length, Index most_units);

  void launch(ChainPass pass);

  struct Kernel;

 private:
  struct Sizes {
    Sizes(Device& device, int half_length, Index most_units);

    int blocks = 0;
    int lag = 0;
    int slots = 0;
    Index ring = 0;
  };

  Device& device_;
  const Kernel& kernel_;
  Sizes sizes_;
  Buffer<Complex> ring_;
  Buffer<unsigned> counters_;
};

}  // namespace mrirecon::toeplitz
