#pragma once

#include "primitives/algebra/toeplitz_operator.hpp"
#include "recon/assembly/timing.hpp"
#include "recon/operators/fourier.hpp"
#include "recon/operators/segments.hpp"

namespace mrirecon {

/// A field map in Hz on the grid of a slice, with the sign of the model that the samples obey.
using FieldMap = std::shared_ptr<const std::vector<float>>;

/// The term exp(-2 pi i f t) of the signal model, for one field map and one span of times, as sums of products of a
/// function of the voxel and one of the sample.
class FieldModel final : public Resource, public std::enable_shared_from_this<FieldModel> {
 public:
  /// The time segmentation of the term itself, and that of the differences between two voxels. The normal operator
  /// depends only on those, which makes it a sum of convolutions (Fessler et al., IEEE Trans. Signal Process. 53:3393,
  /// 2005). Under `FourierMethod::exact` there is neither.
  struct Design {
    Segments forward;
    Segments normal;
  };

  /// Designs the segments on the host. `with_normal` asks for those of the normal operator too.
  FieldModel(Device& device, const Shape& shape, FieldMap map, const TimeSpan& span, const FourierSettings& settings,
             bool with_normal, Journal& journal);

  /// For footprints alone.
  FieldModel(Device& device, const Shape& shape, Design design);

  /// For footprints alone: a design with as many terms as a map of this range may need.
  static Design bounding_design(double range_hz, const TimeSpan& span, const FourierSettings& settings,
                                bool with_normal);

  [[nodiscard]] Footprint footprint() const override;

  [[nodiscard]] const std::vector<float>& map() const { return *map_; }
  [[nodiscard]] const TimeSpan& span() const { return span_; }
  [[nodiscard]] Index terms() const { return design_.forward.terms(); }
  [[nodiscard]] Index toeplitz_terms() const { return design_.normal.terms(); }

  /// The two factors of one term, into device arrays.
  void sample_weights(Index term, const Fourier& transform, Complex* weights) const;
  void voxel_phases(Index term, Complex* phases) const;

  /// The phases of the normal operator's terms. All who hold them at one time share them.
  std::shared_ptr<ToeplitzPhases> toeplitz_phases();

  /// Calls `take(term, kernel)` for each of the normal operator's terms.
  void make_kernels(const Fourier& transform, const Fourier::KernelMaker& maker,
                    const std::function<void(Index term, const float* kernel)>& take) const;
  /// What that takes, with the maker.
  [[nodiscard]] Footprint kernels_footprint(const Fourier& transform, const Shape& grid) const;

  /// Gives device images the phase that they had this long before the echo. That takes an image of scratch.
  void rewind(Complex* images, Index count, double seconds);

 private:
  class Phases;

  void build() override;
  void weigh(const Segments& segments, const Buffer<Complex>& table, Index term, double centre_hz,
             const Fourier& transform, Complex* weights) const;
  void phases_at(double centre_hz, double seconds, Complex* phases) const;

  Device& device_;
  Index size_;
  FieldMap map_;
  TimeSpan span_;
  double centre_hz_ = 0;
  Design design_;
  Buffer<float> device_map_;
  Buffer<Complex> forward_table_;
  Buffer<Complex> normal_table_;
  std::weak_ptr<ToeplitzPhases> phases_;
};

}  // namespace mrirecon
