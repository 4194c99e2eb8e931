#include "recon/calibration/sparse_centre.hpp"

#include <algorithm>
#include <set>

#include "recon/calibration/nlinv.hpp"
#include "recon/calibration/regrid.hpp"
#include "recon/operators/off_resonance.hpp"

namespace mrirecon {
namespace {

bool is_within(Index k, Index extent) { return k >= -(extent / 2) && k < extent - extent / 2; }

/// Lines R apart leave the profiles of R voxels free to mix, and each pair of neighbouring lines settles one of R - 1
/// mixtures. With under 3 pairs the error of the image was 3 to 5 times that with the true maps, even for R = 2.
bool has_enough_neighbours(const LineSet& lines, int axis, Index side) {
  std::set<Index> acquired;
  std::set<Index> paired;
  for (const Shape& line : lines.list()) {
    if (!is_within(line.y, side) || !is_within(line.z, side)) continue;
    acquired.insert(line[axis]);
    if (lines.has(line.y + (axis == 1 ? 1 : 0), line.z + (axis == 2 ? 1 : 0))) paired.insert(line[axis]);
  }
  Index widest_step = 1;
  for (auto k = acquired.begin(); k != acquired.end() && std::next(k) != acquired.end(); ++k)
    widest_step = std::max(widest_step, *std::next(k) - *k);
  const bool has_middle = acquired.lower_bound(-1) != acquired.upper_bound(1);
  return has_middle && std::ssize(paired) >= std::min(std::max<Index>(3, widest_step - 1), lines.grid()[axis] - 1);
}

/// The samples of the lines that fill the centre, and of those right beside the middle one. The others are zero.
std::vector<Complex> filled_part(const Frame& centre, Index side) {
  const Shape& shape = centre.sampling->shape;
  const std::vector<std::int32_t>& lines = centre.sampling->cartesian()->lines;
  const Box box = centre.sampling->line_set().full_box(0, 0, side);
  std::vector<Complex> samples = centre.samples.to_host();
  for (Index row = 0; row < centre.channels * std::ssize(lines); ++row) {
    const Index line = lines[row % std::ssize(lines)];
    const auto is_central = [&](int axis, Index index) {
      const Index k = signed_frequency(index, shape[axis]);
      return std::abs(k) <= 1 || (k >= box.first[axis] && k < box.first[axis] + box.size[axis]);
    };
    if (!is_central(1, line % shape.y) || !is_central(2, line / shape.y))
      std::fill_n(samples.begin() + row * shape.x, shape.x, Complex{0, 0});
  }
  return samples;
}

/// Whether coil images have tissue on the border of a phase-encoded axis. It may then fold over, which one image and
/// smooth profiles cannot describe.
bool reaches_border(const Buffer<Complex>& images, const Shape& shape) {
  std::vector<double> powers(voxels(shape));
  for (Index i = 0; i < images.size(); ++i) powers[i % voxels(shape)] += power(images.data()[i]);
  double sum = 0;
  double squares = 0;
  double at_border = 0;
  for (Index voxel = 0; voxel < voxels(shape); ++voxel) {
    const Shape at = position_in(shape, voxel);
    sum += powers[voxel];
    squares += powers[voxel] * powers[voxel];
    if ((at.y == 0 && shape.y > 1) || (at.z == 0 && shape.z > 1)) at_border = std::max(at_border, powers[voxel]);
  }
  // The quotient is the power of the tissue, however much air surrounds it.
  return at_border > 0.2 * squares / sum;
}

}  // namespace

Frame centre_of_lines(Device& host, const Frame& frame, const Shape& echo, const Shape& kept, const Shape& small) {
  const Shape& shape = frame.sampling->shape;
  const CartesianSampling& whole = *frame.sampling->cartesian();
  std::map<Index, Index> lines;
  for (Index line = 0; line < std::ssize(whole.lines); ++line) {
    const Index ky = signed_frequency(wrap(whole.lines[line] % shape.y - echo.y, shape.y), shape.y);
    const Index kz = signed_frequency(wrap(whole.lines[line] / shape.y - echo.z, shape.z), shape.z);
    if (is_within(ky, kept.y) && is_within(kz, kept.z)) lines[wrap(ky, small.y) + small.y * wrap(kz, small.z)] = line;
  }
  CartesianSampling pattern;
  std::vector<Index> samples;
  for (const auto& [place, line] : lines) {
    pattern.lines.push_back(static_cast<std::int32_t>(place));
    for (Index x = 0; x < small.x; ++x) {
      const Index kx = signed_frequency(x, small.x);
      const Index sample = line * shape.x + wrap(kx + echo.x, shape.x);
      const bool is_kept = is_within(kx, kept.x) && whole.acquired[sample] != 0;
      samples.push_back(is_kept ? sample : -1);
      pattern.acquired.push_back(is_kept ? 1 : 0);
    }
  }
  Frame centre{std::make_shared<Sampling>(Sampling{small, std::move(pattern)}), frame.channels,
               Buffer<Complex>(host, frame.channels * std::ssize(samples))};
  for (Index channel = 0; channel < frame.channels; ++channel) {
    const Complex* from = frame.samples.data() + channel * frame.size();
    std::ranges::transform(samples, centre.samples.data() + channel * centre.size(), [from](Index i) {
      return i >= 0 ? from[i] : Complex{0, 0};
    });
  }
  return centre;
}

std::variant<Volumes, SparseCentreFault> complete_centre(const Frame& frame, const Shape& echo, Index side) {
  const Shape& shape = frame.sampling->shape;
  const Index extent = std::min({shape.x, shape.y, shape.z}) > 1 ? 32 : 48;
  Shape small{};
  Shape kept{};
  Shape block{};
  for (int axis = 0; axis < 3; ++axis) {
    small[axis] = std::min(shape[axis], extent);
    // The small problem is periodic and its k-space is not, so the profiles get a margin to spread the image into.
    kept[axis] = shape[axis] > extent ? extent - 5 : shape[axis];
    block[axis] = std::min(shape[axis], side);
  }
  const auto host = open_cpu();
  const Frame centre = centre_of_lines(*host, frame, echo, kept, small);
  const LineSet lines = centre.sampling->line_set();
  if (!has_enough_neighbours(lines, 1, side) || !has_enough_neighbours(lines, 2, side))
    return SparseCentreFault::too_few_neighbours;

  const auto transform = make_cartesian_fourier(*host, centre.sampling, frame.channels, {});
  const LinearOperator gridding = coil_gridding(transform, frame.channels, nullptr);
  const auto grid = [&](const Complex* samples) {
    Buffer<Complex> gridded(*host, frame.channels * voxels(small));
    gridding.adjoint(samples, gridded.data());
    return gridded;
  };
  const Buffer<Complex> images = nlinv_coil_images(fourier(transform, frame.channels, Weighted::yes).normal(), small,
                                                   grid(centre.samples.data()), grid(filled_part(centre, side).data()));
  if (reaches_border(images, small)) return SparseCentreFault::may_fold_over;
  return central_kspace(*host, images, small, block, transform->channels_at_once());
}

}  // namespace mrirecon
