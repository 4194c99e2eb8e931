#include "recon/scan/oversampling.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"
#include "recon/scan/projection.hpp"

namespace mrirecon {
namespace {

/// Whether the line through the centre of k-space shows the object outside the middle half of its field of view.
bool fills_readout(ScanSource& source, const Roles& roles, const EncodingSpace& space) {
  const Index middle = space.centre_line > 0 ? *space.centre_line : space.encoded.matrix.y / 2;
  const Index slab = space.centre_partition > 0 ? *space.centre_partition : space.encoded.matrix.z / 2;
  const Index nearest = std::ranges::min(roles.imaging, {}, [&](Index i) {
    const Counters& c = source.index[i].counters;
    return std::abs(c.line - middle) + std::abs(c.partition - slab);
  });
  ReadoutBuffer buffer;
  const Acquisition readout = source.fetch(nearest, buffer);
  std::vector<double> k(readout.header.kept_samples());
  for (Index i = 0; i < std::ssize(k); ++i)
    k[i] = static_cast<double>(i + readout.header.discard_pre - readout.header.echo_sample());
  return object_reach(readout, k) > 0.27;
}

/// Whether the header has twice the output's samples along the readout alone, and in the same field of view.
bool doubles_matrix_alone(const EncodingSpace& space) {
  const Space& encoded = space.encoded;
  const Space& recon = space.recon;
  return encoded.matrix.x == 2 * recon.matrix.x && recon.fov_mm.x > 0 &&
         std::abs(encoded.fov_mm.x / recon.fov_mm.x - 1) < 0.01 && 2 * encoded.matrix.y < 3 * recon.matrix.y;
}

double infer_oversampling(ScanSource& source, const Roles& roles, const EncodingSpace& space, Journal& journal) {
  const AcquisitionHeader& readout = source.index[roles.imaging.front()];
  const Index width = space.encoded.matrix.x;
  if (readout.kept_samples() > width + width / 8) {
    const Index span = readout.kept_samples() % width == 0 ? readout.kept_samples() : symmetric_samples(readout);
    const double ratio = static_cast<double>(span) / static_cast<double>(width);
    if (std::abs(ratio - std::round(ratio)) > 0.1 || ratio < 1.5) {
      throw Error(
          "readouts span {} samples but the encoded matrix {}; give --readout-oversampling {:.4g} if they are "
          "oversampled, or 1 if they reach further into k-space, or --sequence if Pulseq made the scan",
          span, width, ratio);
    }
    journal.warn("readout", fmt::format("readouts span {} samples but the encoded matrix {}, so they are taken to be "
                                        "oversampled {} times; --readout-oversampling overrides that",
                                        span, width, std::llround(ratio)));
    return std::round(ratio);
  }
  if (!doubles_matrix_alone(space)) return 1;
  if (fills_readout(source, roles, space)) {
    throw Error(
        "the header doubles the matrix along the readout but not its field of view, and the object is wider than half "
        "of it; give --readout-oversampling 2 if readouts are oversampled, or 1 if the header is right");
  }
  journal.warn("readout",
               "the header doubles the matrix along the readout but not its field of view, and the outer half holds no "
               "signal, so readouts are taken to be oversampled; --readout-oversampling overrides that");
  return 2;
}

}  // namespace

Index symmetric_samples(const AcquisitionHeader& readout) {
  const Index echo = readout.echo_sample();
  return 2 * std::max(echo - readout.discard_pre, Index{readout.samples} - readout.discard_post - echo);
}

void admit_oversampling(ScanSource& source, const Roles& roles, std::optional<double> factor, EncodingSpace& space,
                        Journal& journal) {
  Space& encoded = space.encoded;
  if (encoded.matrix.x < 2 || encoded.matrix.x > limits::matrix_axis) return;
  const double times = factor ? *factor : infer_oversampling(source, roles, space, journal);
  if (times == 1) return;
  journal.note("readout_oversampling", times);
  if (space.recon.matrix.x == 0) space.recon.matrix.x = encoded.matrix.x;
  // A matrix that counts the samples already stays.
  if (symmetric_samples(source.index[roles.imaging.front()]) > encoded.matrix.x + encoded.matrix.x / 8)
    encoded.matrix.x = std::llround(times * static_cast<double>(encoded.matrix.x));
  encoded.fov_mm.x *= times;
}

}  // namespace mrirecon
