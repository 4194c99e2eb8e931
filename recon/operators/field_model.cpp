#include "recon/operators/field_model.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/field_bodies.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

FieldHistogram histogram_of(std::span<const float> map, double centre_hz, double range_hz, double duration_s) {
  // Frequencies a sixth of a cycle apart over the readout stand for all between them.
  const Index bins = static_cast<Index>(6 * range_hz * duration_s) + 17;
  // No frequency is left without weight, or the few voxels that have it could be far enough off to upset the solver.
  constexpr double floor = 0.03;
  FieldHistogram histogram{range_hz / static_cast<double>(bins - 1),
                           std::vector<double>(bins, floor / static_cast<double>(bins))};
  const double per_hz = range_hz > 0 ? 1 / histogram.step_hz : 0;
  for (const float value : map) {
    const double bin = (value - centre_hz) * per_hz + static_cast<double>(bins) / 2;
    histogram.shares[std::clamp<Index>(static_cast<Index>(bin), 0, bins - 1)] +=
        (1 - floor) / static_cast<double>(map.size());
  }
  return histogram;
}

void check_cycles(double range_hz, const TimeSpan& span) {
  if (range_hz * span.length_s() <= limits::field_cycles) return;
  throw Error(
      "the field map spans {:.4g} Hz and the readout {:.3g} ms, which is past the limit of {} cycles; check "
      "--field-units and --dwell, and mask any outliers with NaN",
      range_hz, 1000 * span.length_s(), limits::field_cycles);
}

FieldModel::Design design_for(const FieldHistogram& histogram, const TimeSpan& span, double accuracy,
                              bool with_normal) {
  return {design_segments(histogram, span.first_s, span.last_s, accuracy),
          with_normal ? design_segments(histogram.of_differences(), span.first_s, span.last_s, accuracy) : Segments{}};
}

}  // namespace

class FieldModel::Phases final : public ToeplitzPhases {
 public:
  explicit Phases(std::shared_ptr<FieldModel> field) : field_(std::move(field)) {}

  [[nodiscard]] Footprint footprint() const override { return held<Complex>(field_->toeplitz_terms() * field_->size_); }
  [[nodiscard]] const Complex* data() const override { return values_.data(); }

 private:
  void build() override {
    const FieldModel& field = *field_;
    values_ = Buffer<Complex>(field.device_, field.toeplitz_terms() * field.size_);
    for (Index term = 0; term < field.toeplitz_terms(); ++term)
      field.phases_at(field.centre_hz_, field.design_.normal.times_s[term], values_.data() + term * field.size_);
  }

  std::shared_ptr<FieldModel> field_;
  Buffer<Complex> values_;
};

FieldModel::FieldModel(Device& device, const Shape& shape, FieldMap map, const TimeSpan& span,
                       const FourierSettings& settings, bool with_normal, Journal& journal)
    : device_(device), size_(voxels(shape)), map_(std::move(map)), span_(span) {
  const std::vector<float>& hertz = *map_;
  const auto ends = std::ranges::minmax(hertz);
  const double range_hz = double{ends.max} - ends.min;
  centre_hz_ = ends.min + range_hz / 2;
  journal.note("field_range_hz", range_hz);
  journal.note("readout_ms", 1000 * span.length_s());

  Index jumps = 0;
  for (Index i = 1; i < size_; ++i)
    jumps += i % shape.x > 0 && std::abs(hertz[i] - hertz[i - 1]) * span.length_s() > 1 ? 1 : 0;
  if (10 * jumps > size_) {
    journal.warn(
        "field noise",
        "the field map is noisy, which spoils the image even from outside the object; smooth it, or mask it with NaN");
  }

  if (settings.method == FourierMethod::exact) return;
  check_cycles(range_hz, span);
  design_ =
      design_for(histogram_of(hertz, centre_hz_, range_hz, span.length_s()), span, settings.accuracy, with_normal);
  journal.note("field_terms", terms());
  if (with_normal) journal.note("toeplitz_terms", toeplitz_terms());
}

FieldModel::FieldModel(Device& device, const Shape& shape, Design design)
    : device_(device), size_(voxels(shape)), design_(std::move(design)) {}

FieldModel::Design FieldModel::bounding_design(double range_hz, const TimeSpan& span, const FourierSettings& settings,
                                               bool with_normal) {
  if (settings.method == FourierMethod::exact) return {};
  check_cycles(range_hz, span);
  // A map with all frequencies alike is about the hardest. One whose voxels gather at the ends may take a term more.
  FieldHistogram even = histogram_of({}, 0, range_hz, span.length_s());
  std::ranges::fill(even.shares, 1 / static_cast<double>(even.shares.size()));
  Design design = design_for(even, span, settings.accuracy, with_normal);
  for (Segments* segments : {&design.forward, &design.normal}) {
    if (segments->terms() == 0) continue;
    segments->weights.resize(segments->weights.size() + segments->points());
    segments->times_s.push_back(span.last_s);
  }
  return design;
}

Footprint FieldModel::footprint() const {
  return held<float>(size_) + held<Complex>(std::ssize(design_.forward.weights) + std::ssize(design_.normal.weights));
}

void FieldModel::build() {
  device_map_ = to_device(device_, *map_);
  forward_table_ = to_device(device_, design_.forward.weights);
  normal_table_ = to_device(device_, design_.normal.weights);
}

void FieldModel::weigh(const Segments& segments, const Buffer<Complex>& table, Index term, double centre_hz,
                       const Fourier& transform, Complex* weights) const {
  for_each(device_, transform.sampling().size(), 1,
           field::TermWeights{transform.times_s(), table.data() + term * segments.points(), segments.points(),
                              segments.first_s, 1 / segments.step_s, centre_hz, weights});
}

void FieldModel::phases_at(double centre_hz, double seconds, Complex* phases) const {
  for_each(device_, size_, 1, field::TermPhases{device_map_.data(), centre_hz, seconds, phases});
}

void FieldModel::sample_weights(Index term, const Fourier& transform, Complex* weights) const {
  weigh(design_.forward, forward_table_, term, centre_hz_, transform, weights);
}

void FieldModel::voxel_phases(Index term, Complex* phases) const {
  phases_at(centre_hz_, design_.forward.times_s[term], phases);
}

std::shared_ptr<ToeplitzPhases> FieldModel::toeplitz_phases() {
  std::shared_ptr<ToeplitzPhases> phases = phases_.lock();
  if (!phases) phases_ = phases = std::make_shared<Phases>(shared_from_this());
  return phases;
}

void FieldModel::make_kernels(const Fourier& transform, const Fourier::KernelMaker& maker,
                              const std::function<void(Index, const float*)>& take) const {
  Buffer<Complex> weights(device_, transform.sampling().size());
  Buffer<float> factors(device_, weights.size());
  for (Index term = 0; term < toeplitz_terms(); ++term) {
    weigh(design_.normal, normal_table_, term, 0, transform, weights.data());
    for_each(device_, factors.size(), 1, vector::RealPart{weights.data(), factors.data()});
    take(term, maker(factors.data()));
  }
}

Footprint FieldModel::kernels_footprint(const Fourier& transform, const Shape& grid) const {
  return transform.kernel_footprint(grid).applied(static_cast<double>(toeplitz_terms())) +
         held<float>(3 * transform.sampling().size());
}

void FieldModel::rewind(Complex* images, Index count, double seconds) {
  prepare();
  Buffer<Complex> phases(device_, size_);
  phases_at(0, seconds, phases.data());
  for_each(device_, size_, count, field::Multiply<true, false>{phases.data(), images, images});
}

}  // namespace mrirecon
