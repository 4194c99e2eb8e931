#pragma once

#include <optional>

#include "primitives/core/footprint.hpp"
#include "recon/base/volume.hpp"

namespace mrirecon {

/// ESPIRiT's operator in the image domain is a channel-by-channel matrix G(x), and a short Fourier series:
///
///     G(x) = sum over offsets d of  coefficients[d] exp(2 pi i d . x),   x in fields of view.
struct EspiritSeries {
  /// 2 K - 1 offsets along each axis for patches of K cells, from -(K - 1).
  Shape offsets{};
  /// [offset][column][row]
  std::vector<Complex> coefficients;
  /// The combination of channels that holds the most signal.
  std::vector<Complex> principal_channel;
  Index rank = 0;
};

/// The most offsets that the series of an image has, and what finding it takes of the host.
Shape most_series_offsets(const Shape& image);
Footprint series_footprint(const Shape& image, Index channels);

struct SignalSubspace {
  /// From the strong patterns alone, whose second eigenvalue is near 1 only where the object folds over.
  EspiritSeries strong;
  /// With the weak ones that stand clear of the noise too, if there are any. Dim tissue needs them for exact maps.
  std::optional<EspiritSeries> fine;
};

/// Finds the subspace that the patches of calibration blocks span, and projects onto it. The blocks are cut from the
/// k-space of an image of that shape.
SignalSubspace espirit_series(std::span<const Volumes> blocks, const Shape& image);

}  // namespace mrirecon
