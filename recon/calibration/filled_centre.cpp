#include "recon/calibration/filled_centre.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/base/matrix.hpp"
#include "recon/calibration/sparse_centre.hpp"

namespace mrirecon {
namespace {

/// The place of a line among a frame's, or their number if it has no such line.
Index slot_in(const Frame& frame, Index line) {
  const std::vector<std::int32_t>& lines = frame.sampling->cartesian()->lines;
  return std::ranges::find(lines, line) - lines.begin();
}

/// The share of a frame's energy that neither noise nor a multiple of the other explains, on the lines that both have.
double unexplained_share(Device& host, const Frame& frame, const Frame& other) {
  const Index width = frame.sampling->shape.x;
  const std::vector<std::int32_t>& lines = frame.sampling->cartesian()->lines;
  std::vector<Complex> own;
  std::vector<Complex> others;
  for (Index line = 0; line < std::ssize(lines); ++line) {
    const Index slot = slot_in(other, lines[line]);
    for (Index channel = 0; slot * width < other.size() && channel < frame.channels; ++channel) {
      const Complex* a = frame.samples.data() + channel * frame.size() + line * width;
      const Complex* b = other.samples.data() + channel * other.size() + slot * width;
      own.insert(own.end(), a, a + width);
      others.insert(others.end(), b, b + width);
    }
  }
  auto rest = as_matrix(own.data(), std::ssize(own), 1).col(0);
  const auto known = as_matrix(others.data(), std::ssize(own), 1).col(0);
  const double energy = rest.squaredNorm();
  if (!(energy * known.squaredNorm() > 0)) return 1;
  rest -= known * (known.dot(rest) / known.squaredNorm());

  // Noise is spread evenly along the readout, and tissue is not.
  const Index rows = std::ssize(own) / width;
  plan_fft(host, {{width, true}, {rows, false}})->execute(own.data(), Direction::inverse);
  Eigen::VectorXf columns = as_matrix(own.data(), width, rows).rowwise().squaredNorm();
  std::sort(columns.begin(), columns.end());
  return (columns.array() - 3 * columns[width / 10]).max(0).sum() / (energy * static_cast<double>(width));
}

}  // namespace

CentreFiller::CentreFiller(const Frame& acs, const Volumes& block)
    : block_(block.shape), acs_centre_(centre_of(acs)), grappa_(*host_, block, std::nullopt) {}

Frame CentreFiller::centre_of(const Frame& frame) const {
  // The margin gives the block's outermost cells their sources.
  const Shape& shape = frame.sampling->shape;
  const Shape small{std::min(shape.x, block_.x + 4), std::min(shape.y, block_.y + 8), std::min(shape.z, block_.z + 8)};
  return centre_of_lines(*host_, frame, {}, small, small);
}

std::optional<Volumes> CentreFiller::block_of(const Frame& frame) {
  // Tissue with 4% of the centre's amplitude is a spot about a twenty-fifth of the object across.
  constexpr double noticeable = 0.04;
  const Frame centre = centre_of(frame);
  if (centre.size() == 0 || unexplained_share(*host_, centre, acs_centre_) < noticeable * noticeable)
    return std::nullopt;
  Journal unheard;
  Frame filled;
  try {
    filled = grappa_.fill(centre, unheard);
  } catch (const Error&) {
    // The lines are not regular, or too far apart for a kernel.
    return std::nullopt;
  }

  const Shape& small = filled.sampling->shape;
  Volumes block{block_, frame.channels, HostArray<Complex>(frame.channels * voxels(block_))};
  for (Index row = 0; row < block_.y * block_.z; ++row) {
    const Index ky = row % block_.y - block_.y / 2;
    const Index kz = row / block_.y - block_.z / 2;
    const Index first = small.x * slot_in(filled, wrap(ky, small.y) + small.y * wrap(kz, small.z));
    if (first == filled.size()) return std::nullopt;
    for (Index channel = 0; channel < frame.channels; ++channel) {
      for (Index x = 0; x < block_.x; ++x) {
        block.values[channel * voxels(block_) + row * block_.x + x] =
            filled.samples.data()[channel * filled.size() + first + wrap(x - block_.x / 2, small.x)];
      }
    }
  }
  return block;
}

}  // namespace mrirecon
