#include "recon/calibration/subspace.hpp"

#include <algorithm>
#include <random>

#include "primitives/core/parallel.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

/// A patch's size, and the places that it takes in a block.
struct Patch {
  Shape size;
  Shape places;
};

/// In 3D, patches of 5 cells lower the error of an image by up to a quarter, at twice the time.
Index patch_side(const Shape& block) { return std::min({block.x, block.y, block.z}) > 1 ? 4 : 6; }

Patch patch_for(const Shape& block, const Shape& image) {
  const Index side = patch_side(block);
  Patch patch{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = block[axis];
    // Across a thin slab, half of the cells are too few to follow the coils. But a whole axis is periodic, so a larger
    // patch can wrap around it.
    const bool wraps = cells == image[axis] && cells < 2 * side;
    patch.size[axis] = std::min(side, wraps ? cells : cells < 4 ? (cells + 1) / 2 : cells / 2);
    patch.places[axis] = wraps ? cells : cells - patch.size[axis] + 1;
  }
  return patch;
}

/// One column for each place of the patch in each block, with rows [cell][channel].
Matrix patches_of(std::span<const Volumes> blocks, const Shape& patch, const Shape& places, float gain) {
  const Shape& shape = blocks.front().shape;
  const Index channels = blocks.front().count;
  Matrix patches(voxels(patch) * channels, voxels(places) * std::ssize(blocks));
  prepare_pages(patches.data(), patches.size() * sizeof(Complex));
  for (Index b = 0; b < std::ssize(blocks); ++b) {
    const Matrix by_cell = gain * as_matrix(blocks[b].values.data(), voxels(shape), channels).transpose();
#pragma omp parallel for
    for (Index place = 0; place < voxels(places); ++place) {
      const Shape corner = position_in(places, place);
      for (Index cell = 0; cell < voxels(patch); ++cell) {
        const Shape offset = position_in(patch, cell);
        patches.col(b * voxels(places) + place).segment(cell * channels, channels) = by_cell.col(flat_index(
            shape, (corner.x + offset.x) % shape.x, (corner.y + offset.y) % shape.y, (corner.z + offset.z) % shape.z));
      }
    }
  }
  return patches;
}

Eigen::MatrixXcd gram(const Matrix& columns) {
  return product(columns, columns, Adjoint::left).cast<std::complex<double>>();
}

Matrix orthonormal(const Matrix& columns) {
  return product(columns, inverse_cholesky(gram(columns), 1e-5), Adjoint::right);
}

/// A matrix whose leading left singular vectors and values are those of `a`, with only `rank` columns: randomised
/// subspace iteration (Halko, Martinsson and Tropp, SIAM Review 53:217, 2011). A full decomposition of a 3D calibration
/// matrix would take minutes.
Matrix sketch(const Matrix& a, Index rank) {
  if (a.cols() <= rank) return a;
  std::mt19937 engine(1);  // The same scan must give the same image.
  Matrix probe(a.cols(), rank);
  std::uint_fast32_t bits = 0;
  for (Index i = 0; i < probe.size(); ++i, bits >>= 2U) {
    if (i % 16 == 0) bits = engine();
    probe(i) = {static_cast<float>(bits & 1U) * 2 - 1, static_cast<float>(bits & 2U) - 1};
  }
  return product(a, orthonormal(product(a, orthonormal(product(a, probe)), Adjoint::left)));
}

/// The largest singular value that noise alone would give, relative to the largest of all (Marchenko and Pastur). The
/// noise is what the leading `powers` leave of the patches' energy.
double noise_edge(const Matrix& patches, const Eigen::VectorXd& powers) {
  const Index leading = std::min(powers.size(), 3 * std::min(patches.rows(), patches.cols()) / 4);
  Eigen::VectorXd energies(patches.cols());
#pragma omp parallel for
  for (Index column = 0; column < patches.cols(); ++column)
    energies[column] = Eigen::Map<const Eigen::VectorXf>(reinterpret_cast<const float*>(patches.col(column).data()),
                                                         2 * patches.rows())
                           .squaredNorm();
  const double left = std::max(energies.sum() - powers.head(leading).sum(), 0.0);
  const double variance = left / static_cast<double>((patches.rows() - leading) * (patches.cols() - leading));
  return std::min(std::sqrt(variance / powers[0]) * (std::sqrt(patches.rows()) + std::sqrt(patches.cols())), 0.25);
}

/// Columns U such that U U^H projects onto the strong patterns, and onto those and the weak ones. Each cut is a ramp,
/// so that rounding cannot flip a vector in or out.
std::pair<Matrix, Matrix> signal_bases(const Matrix& patches, const Shape& patch) {
  // Coils that vary over b cycles span (K + b)^dimensions patterns at most. Anything past that is noise.
  Index most = 1;
  for (int axis = 0; axis < 3; ++axis)
    most *= patch[axis] == 1 ? 1 : patch[axis] + (std::min({patch.x, patch.y, patch.z}) > 1 ? 3 : 4);
  const Matrix reduced = sketch(patches, std::min(most, patches.rows()));
  const Spectrum spectrum(gram(reduced));
  // The cuts are relative to the largest singular value. Lower lets in noise, and higher gives up weak coil patterns.
  const double edge = noise_edge(patches, spectrum.values);
  const double strong_cut = std::max(0.025, edge);
  // The short patches of a volume have few patterns to spare, and with more of them its maps would spread over the air.
  const double weakest = std::min({patch.x, patch.y, patch.z}) > 1 ? 0.014 : 0.002;
  const double weak_cut = std::min(std::max(weakest, 4 * edge), strong_cut);
  // Where weak patterns give a voxel a second eigenvalue near 1, this lets the strong ones decide.
  constexpr double weak_weight = 0.95;
  const auto basis = [&](double cut) {
    Eigen::VectorXf gains(spectrum.values.size());
    Index rank = 0;
    for (; rank < gains.size(); ++rank) {
      const auto ramp = [&](double at) {
        return std::min(5 * (std::sqrt(spectrum.values[rank] / spectrum.values[0]) / at - 0.9), 1.0);
      };
      const double weight = std::max(ramp(strong_cut), weak_weight * ramp(cut));
      if (!(weight > 0)) break;
      gains[rank] = static_cast<float>(std::sqrt(weight / spectrum.values[rank]));
    }
    return product(reduced, Matrix(spectrum.vectors.leftCols(rank) * gains.head(rank).asDiagonal()));
  };
  return {basis(strong_cut), weak_cut < strong_cut ? basis(weak_cut) : Matrix()};
}

/// Fills in the coefficients of a series.
EspiritSeries projector_of(const Matrix& basis, const Shape& patch, EspiritSeries series) {
  const Shape& offsets = series.offsets;
  const Index channels = std::ssize(series.principal_channel);
  series.rank = basis.cols();
  // Each coefficient sums one block diagonal of the projector. Opposite offsets are each other's adjoints.
  const Index middle = voxels(offsets) / 2;
  FirstFailure failure;
#pragma omp parallel for schedule(dynamic)
  for (Index index = middle; index < voxels(offsets); ++index) {
    failure.guard(index, [&] {
      const Shape offset = position_in(offsets, index);
      Matrix sum = Matrix::Zero(channels, channels);
      for (Index cell = 0; cell < voxels(patch); ++cell) {
        Shape other = position_in(patch, cell);
        bool inside = true;
        for (int axis = 0; axis < 3; ++axis) {
          other[axis] -= offset[axis] - (patch[axis] - 1);
          inside = inside && other[axis] >= 0 && other[axis] < patch[axis];
        }
        if (!inside) continue;
        sum += product(basis.middleRows(cell * channels, channels),
                       basis.middleRows(flat_index(patch, other.x, other.y, other.z) * channels, channels),
                       Adjoint::right);
      }
      sum /= static_cast<float>(voxels(patch));
      as_matrix(series.coefficients.data() + (2 * middle - index) * sum.size(), channels, channels) = sum.adjoint();
      as_matrix(series.coefficients.data() + index * sum.size(), channels, channels) = sum;
    });
  }
  failure.rethrow();
  return series;
}

}  // namespace

Shape most_series_offsets(const Shape& image) {
  const auto along = [&](Index extent) { return 2 * std::min(patch_side(image), extent) - 1; };
  return {along(image.x), along(image.y), along(image.z)};
}

Footprint series_footprint(const Shape& image, Index channels) {
  // The matrix of patches, a copy of it, and its sketches.
  return on_host<Complex>(channels * (image.z > 1 ? 64 * 6000 : 36 * 1000));
}

SignalSubspace espirit_series(std::span<const Volumes> blocks, const Shape& image) {
  const Volumes& block = blocks.front();
  const Index channels = block.count;
  const Patch plan = patch_for(block.shape, image);
  const Shape& patch = plan.size;
  const Shape offsets{2 * patch.x - 1, 2 * patch.y - 1, 2 * patch.z - 1};
  EspiritSeries series{offsets, std::vector<Complex>(voxels(offsets) * channels * channels),
                       std::vector<Complex>(channels)};
  const Matrix data = as_matrix(block.values.data(), voxels(block.shape), channels);
  const float largest = data.cwiseAbs().maxCoeff();
  as_matrix(series.principal_channel.data(), channels, 1) = Spectrum(gram(data).conjugate()).vectors.col(0);
  if (largest == 0) return {series};

  const std::pair<Matrix, Matrix> bases = signal_bases(patches_of(blocks, patch, plan.places, 1 / largest), patch);
  SignalSubspace found{projector_of(bases.first, patch, series)};
  if (bases.second.size() > 0) found.fine = projector_of(bases.second, patch, series);
  return found;
}

}  // namespace mrirecon
