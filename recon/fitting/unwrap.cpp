#include "recon/fitting/unwrap.hpp"

#include <array>

#include "recon/base/volume.hpp"

namespace mrirecon {
namespace {

float turns_of(Complex value) { return std::atan2(value.im, value.re) / static_cast<float>(two_pi); }

/// Steps between neighbours, the surest first. Grades serve as well as exact order, and make each step take constant
/// time.
class Frontier {
 public:
  struct Step {
    Index from;
    Index to;
  };

  /// `doubt` runs from 0 to 1.
  void add(float doubt, const Step& step) {
    const auto grade = static_cast<std::size_t>(std::fmin(doubt, 1.0F) * (grades - 1));
    steps_[grade].push_back(step);
    best_ = std::min(best_, grade);
  }

  bool take(Step& step) {
    while (best_ < grades && steps_[best_].empty()) ++best_;
    if (best_ == grades) return false;
    step = steps_[best_].back();
    steps_[best_].pop_back();
    return true;
  }

 private:
  static constexpr std::size_t grades = 128;
  std::array<std::vector<Step>, grades> steps_;
  std::size_t best_ = grades;
};

}  // namespace

std::vector<float> unwrap_phase(std::span<const Complex> image, const Shape& shape) {
  double total = 0;
  Index present = 0;
  for (const Complex value : image) {
    total += std::sqrt(power(value));
    present += power(value) > 0 ? 1 : 0;
  }
  const auto weak = static_cast<float>(0.02 * total / static_cast<double>(std::max<Index>(present, 1)));
  std::vector<float> phase(image.size(), NAN);
  Frontier frontier;
  std::vector<Index> region;
  // Too small to have a mean of their own.
  std::vector<Index> specks;
  const auto join = [&](Index voxel, float turns) {
    phase[voxel] = turns;
    region.push_back(voxel);
    for_each_neighbour(shape, voxel, [&](Index other) {
      if (!(power(image[other]) > 0) || !std::isnan(phase[other])) return;
      const float faintness = weak / (weak + std::sqrt(std::min(power(image[voxel]), power(image[other]))));
      frontier.add(std::abs(turns_of(times_conj(image[other], image[voxel]))) + faintness / 2, {voxel, other});
    });
  };
  for (Index seed = 0; seed < std::ssize(image); ++seed) {
    if (!(power(image[seed]) > 0) || !std::isnan(phase[seed])) continue;
    region.clear();
    join(seed, turns_of(image[seed]));
    for (Frontier::Step step{}; frontier.take(step);) {
      const float wrapped = turns_of(image[step.to]);
      if (std::isnan(phase[step.to])) join(step.to, wrapped + std::round(phase[step.from] - wrapped));
    }
    double sum = 0;
    double weight = 0;
    for (const Index voxel : region) {
      sum += std::sqrt(power(image[voxel])) * phase[voxel];
      weight += std::sqrt(power(image[voxel]));
    }
    for (const Index voxel : region) phase[voxel] -= static_cast<float>(std::round(sum / weight));
    if (region.size() < 4) specks.insert(specks.end(), region.begin(), region.end());
  }
  for (const Index voxel : specks) phase[voxel] = NAN;
  return phase;
}

}  // namespace mrirecon
