#pragma once

#include "primitives/solvers/cg.hpp"
#include "primitives/nufft/nufft.hpp"
#include "primitives/replay/replay.hpp"
#include "primitives/toeplitz/toeplitz.hpp"
#include "recon/assembly/channels.hpp"
#include "recon/operators/point_spread.hpp"

namespace mrirecon {

/// CG-SENSE on the frames of one non-Cartesian slice, as they come. Gridding is linear, so each frame is gridded once,
/// and a sliding window sums those coil images and kernels. The coil maps are a running mean of the coil images,
/// blurred and normalised. The solver starts from the last image.
class LiveSolver {
 public:
  struct Settings {
    Index window;
    int iterations;
    float lambda;
    double accuracy;
    /// Applied to the stored samples, after they are conjugated if they need that.
    ChannelMixer mixer;
    bool conjugate;
  };

  LiveSolver(Device& device, const Frame& first, Settings settings);

  /// An upper estimate of what one holds on its device.
  static double predict_bytes(const Shape& shape, Index channels, Index window);

  /// Forgets every frame so far.
  void restart();
  std::vector<Complex> solve(const Frame& frame);

 private:
  struct Gridded {
    Buffer<Complex> coils;
    Buffer<float> kernel;
  };

  void grid(const Frame& frame, Gridded& gridded);
  void update_image();

  Device& device_;
  Settings settings_;
  Shape shape_;
  Index size_;
  Index channels_;
  /// Brings the samples to about 1.
  float gain_;
  Buffer<Complex> mixer_;
  std::unique_ptr<Nufft> nufft_;
  std::unique_ptr<Toeplitz> toeplitz_;
  PointSpread spread_;
  std::unique_ptr<Fft> fft_;
  Buffer<float> blur_;
  ConjugateGradient solver_;
  Index frames_ = 0;
  std::vector<Gridded> window_;
  Gridded summed_;
  Buffer<Complex> mean_coils_;
  Buffer<Complex> maps_;
  Buffer<Complex> image_;
  Buffer<Complex> right_;
  Buffer<Complex> change_;
  std::unique_ptr<Replay> update_;
};

}  // namespace mrirecon
