#include "recon/checks/similarity.hpp"

#include <algorithm>
#include <cmath>

#include "recon/base/volume.hpp"

namespace mrirecon {
namespace {

/// Sums over some voxels, of the image a and the reference b.
struct PairSums {
  double count = 0;
  double a = 0;
  double b = 0;
  double aa = 0;
  double ab = 0;
  double bb = 0;

  void add(double x, double y) { *this = {count + 1, a + x, b + y, aa + x * x, ab + x * y, bb + y * y}; }

  [[nodiscard]] double ssim(double range) const {
    const double for_means = std::pow(0.01 * range, 2);
    const double for_variances = std::pow(0.03 * range, 2);
    const auto covariance = [this](double products, double x, double y) {
      return (products - x * y / count) / (count - 1);
    };
    return (2 * a * b / (count * count) + for_means) * (2 * covariance(ab, a, b) + for_variances) /
           (((a * a + b * b) / (count * count) + for_means) *
            (covariance(aa, a, a) + covariance(bb, b, b) + for_variances));
  }
};

std::optional<double> mean_ssim(std::span<const float> image, double scale, std::span<const float> reference,
                                const Shape& shape, double range) {
  Shape window{7, 7, 7};
  window[normal_axis_of(shape)] = 1;
  const Shape corners{shape.x - window.x + 1, shape.y - window.y + 1, shape.z - window.z + 1};
  if (std::min({corners.x, corners.y, corners.z}) < 1 || !(range > 0)) return std::nullopt;
  std::vector<Index> offsets;
  for (Index i = 0; i < voxels(window); ++i) {
    const Shape at = position_in(window, i);
    offsets.push_back(flat_index(shape, at.x, at.y, at.z));
  }
  const Index volumes = std::ssize(image) / voxels(shape);
  double sum = 0;
  Index count = 0;
#pragma omp parallel for reduction(+ : sum, count)
  for (Index i = 0; i < volumes * voxels(corners); ++i) {
    const Shape at = position_in(corners, i % voxels(corners));
    const Index first = i / voxels(corners) * voxels(shape) + flat_index(shape, at.x, at.y, at.z);
    PairSums sums;
    for (const Index offset : offsets) sums.add(scale * image[first + offset], reference[first + offset]);
    if (!std::isfinite(sums.ab)) continue;
    sum += sums.ssim(range);
    ++count;
  }
  return count > 0 ? std::optional(sum / static_cast<double>(count)) : std::nullopt;
}

}  // namespace

Similarity measure_similarity(std::span<const float> image, std::span<const float> reference, const Shape& shape) {
  const auto for_each_pair = [&](const auto& visit) {
    for (std::size_t i = 0; i < image.size(); ++i) {
      if (std::isfinite(image[i]) && std::isfinite(reference[i])) visit(double{image[i]}, double{reference[i]});
    }
  };
  PairSums all;
  double least = INFINITY;
  double most = -least;
  for_each_pair([&](double a, double b) {
    all.add(a, b);
    least = std::min(least, b);
    most = std::max(most, b);
  });
  // A negative factor would pass a field map of the wrong sign as right.
  const double scale = all.ab > 0 ? all.ab / all.aa : 1;
  const auto error_with = [&](double factor) {
    double sum = 0;
    for_each_pair([&](double a, double b) { sum += (factor * a - b) * (factor * a - b); });
    return std::sqrt(sum / all.bb);
  };
  return {std::llround(all.count), scale, error_with(scale), error_with(1),
          mean_ssim(image, scale, reference, shape, most - least)};
}

}  // namespace mrirecon
