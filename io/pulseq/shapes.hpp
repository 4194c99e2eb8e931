#pragma once

#include <unordered_map>

#include "io/pulseq/sections.hpp"
#include "io/pulseq/sequence.hpp"

namespace mrirecon::pulseq {

/// The section [SHAPES], and the curves that events make of it. Each curve is made once.
class Shapes {
 public:
  /// From version 1.4 on, a shape with as many values as samples is not compressed.
  Shapes(Lines lines, bool may_be_plain);

  [[nodiscard]] std::shared_ptr<const std::vector<double>> values(std::int32_t id) const;

  /// A time shape of 0 puts the values in the middles of raster cells, and one of -1 at every half cell.
  std::shared_ptr<const Waveform> waveform(std::int32_t shape, std::int32_t time_shape, double raster);
  std::shared_ptr<const Waveform> flat_top(double from, double until);
  std::shared_ptr<const PulseShape> pulse(std::int32_t magnitude, std::int32_t phase, std::int32_t time_shape,
                                          double raster);

 private:
  std::vector<double> times(std::int32_t time_shape, std::size_t count, double raster);

  std::unordered_map<std::int32_t, std::shared_ptr<const std::vector<double>>> shapes_;
  std::map<std::pair<std::int32_t, std::int32_t>, std::shared_ptr<const Waveform>> waveforms_;
  std::map<std::pair<double, double>, std::shared_ptr<const Waveform>> flat_tops_;
  std::map<std::array<std::int32_t, 3>, std::shared_ptr<const PulseShape>> pulses_;
  Index curve_samples_ = 0;
};

}  // namespace mrirecon::pulseq
