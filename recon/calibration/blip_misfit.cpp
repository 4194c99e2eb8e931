#include "recon/calibration/blip_misfit.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/assembly/channels.hpp"

namespace mrirecon {
namespace {

constexpr Index most_positions = 16;
constexpr Index most_lines_out = 12;
constexpr Index longest_reach = 3;

}  // namespace

BlipMisfit::Profiles BlipMisfit::profiles_of(const Frame& frame, Index reach) {
  const Sampling& sampling = *frame.sampling;
  const Index width = sampling.shape.x;
  const Index positions = std::min(width, most_positions);
  const Index samples = std::min(width, 2 * most_positions);
  Matrix transform(samples, positions);
  for (Index i = 0; i < transform.size(); ++i) {
    const Index kx = i % samples - samples / 2;
    const double taper = std::cos(two_pi / 2 * static_cast<double>(kx) / static_cast<double>(samples + 1));
    const Index position = i / samples;
    transform(i) = std::polar(taper, two_pi * static_cast<double>(kx * position) / static_cast<double>(positions));
  }
  Profiles profiles;
  Matrix central(frame.channels, samples);
  for (Index line = 0; line < frame.size() / width; ++line) {
    if (std::abs(sampling.ky(line)) > reach) continue;
    for (Index i = 0; i < central.size(); ++i) {
      const Complex value =
          frame.samples
              .data()[i % frame.channels * frame.size() + line * width + wrap(i / frame.channels - samples / 2, width)];
      central(i) = {value.re, value.im};
    }
    profiles[sampling.ky(line)] = product(central, transform);
  }
  return profiles;
}

BlipMisfit::BlipMisfit(const Frame& collapsed, std::span<const Frame> references)
    : sum_(profiles_of(collapsed, most_lines_out)) {
  for (const Frame& reference : references)
    references_.push_back(profiles_of(reference, most_lines_out + longest_reach));
  std::erase_if(sum_, [&](const auto& line) {
    return std::ranges::any_of(references_, [&](const Profiles& own) {
      return !own.contains(line.first - 1) || !own.contains(line.first) || !own.contains(line.first + 1);
    });
  });
  if (sum_.size() < 3) {
    throw Error(
        "a multiband image and its single-band references share under three central lines to fit the blips to; the "
        "scan was aborted within its first volume, or the references have no fully sampled centre");
  }
  const auto samples = static_cast<double>(std::min(collapsed.sampling->shape.x, 2 * most_positions));
  const double line_noise =
      estimate_noise_variance(collapsed) * samples / 2 * static_cast<double>(sum_.begin()->second.size());
  double noise = 0;
  double total = 0;
  for (const auto& line : sum_) {
    if (line.second.norm() > 0) noise += line_noise / line.second.norm();
    total += line.second.norm();
  }
  // Each reference brings about as much noise as the sum has.
  noise_share_ = total > 0 ? static_cast<double>(1 + references.size()) * noise / total : 0;
  // With under three equations for each unknown, a wrong convention would fit nearly as well.
  const Index most_taps = std::ssize(sum_) * collapsed.channels / (3 * std::ssize(references));
  reach_ = std::clamp<Index>((most_taps - 1) / 2, 0, longest_reach);
}

Eigen::MatrixXcd BlipMisfit::quadratic_form(const SlicePhases& relative) const {
  const Index channels = sum_.begin()->second.rows();
  const Index taps = 2 * reach_ + 1;
  const Index unknowns = relative.slices() * taps;
  const Index period = std::ssize(relative.blips.front());
  Eigen::MatrixXcd form = Eigen::MatrixXcd::Zero(period, period);
  double total = 0;
  for (Index x = 0; x < sum_.begin()->second.cols(); ++x) {
    Matrix columns = Matrix::Zero(std::ssize(sum_) * channels, unknowns + period);
    for (Index row = 0; const auto& line : sum_) {
      auto rows = columns.middleRows(channels * row++, channels);
      // The strong central line would otherwise be all that counts, and it has one blip only.
      const float weight = line.second.norm() > 0 ? 1 / std::sqrt(line.second.norm()) : 0;
      rows.col(unknowns + relative.blip_of(line.first)) = line.second.col(x) * weight;
      for (Index i = 0; i < unknowns; ++i) {
        const auto source = references_[i / taps].find(line.first + i % taps - reach_);
        const Complex factor = phasor(relative.without_ghost(i / taps, line.first)) * weight;
        if (source != references_[i / taps].end())
          rows.col(i) = source->second.col(x) * std::complex(factor.re, factor.im);
      }
    }
    const Eigen::MatrixXcd gram = product(columns, columns, Adjoint::left).cast<std::complex<double>>();
    const Eigen::MatrixXcd cross = gram.topRightCorner(unknowns, period);
    form += gram.bottomRightCorner(period, period);
    total += gram.diagonal().tail(period).real().sum();
    if (gram.diagonal().head(unknowns).real().sum() > 0)
      form -= cross.adjoint().lazyProduct(solve_positive(gram.topLeftCorner(unknowns, unknowns), cross, 1e-5));
  }
  return total > 0 ? Eigen::MatrixXcd(form / total) : form;
}

}  // namespace mrirecon
