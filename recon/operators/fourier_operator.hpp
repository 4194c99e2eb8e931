#pragma once

#include "primitives/algebra/node.hpp"
#include "primitives/algebra/toeplitz_operator.hpp"
#include "recon/operators/fourier.hpp"

namespace mrirecon {

/// The names of the axes beyond x, y and z.
namespace axis {
inline constexpr std::string_view sample = "sample";
inline constexpr std::string_view coil = "coil";
inline constexpr std::string_view set = "set";
inline constexpr std::string_view slice = "slice";
inline constexpr std::string_view coefficient = "coefficient";
inline constexpr std::string_view shot = "shot";
inline constexpr std::string_view frame = "frame";
}  // namespace axis

/// Whether an operator's samples are multiplied by the square roots of their density weights. Its normal form then has
/// the weights themselves, and is near the identity wherever k-space is covered.
enum class Weighted { no, yes };

/// From coil images (x, y, z, coil) to their samples (sample, coil). The normal form of a weighted one is a
/// convolution, unless the settings ask for `nufft` or `sparse`.
LinearOperator fourier(const std::shared_ptr<Fourier>& transform, Index channels, Weighted weighted);

/// Multiplies samples (sample, coil) by their density weights, or by the square roots of those. Its input may be in the
/// host's memory, on either side.
LinearOperator density_compensation(const std::shared_ptr<Fourier>& transform, Index channels);
LinearOperator root_density_compensation(const std::shared_ptr<Fourier>& transform, Index channels);

/// The node behind `fourier`. A term of the signal model that varies during the readout derives from it.
class FourierNode : public OperatorNode {
 public:
  FourierNode(const std::shared_ptr<Fourier>& plan, Index coils, Weighted weighting);

  void apply(const Application& a) const final;
  [[nodiscard]] Index scratch(Side side, bool add) const final;
  [[nodiscard]] double seconds() const override;
  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const final;
  [[nodiscard]] std::optional<LinearOperator> sandwich(const LinearOperator* middle) const final;

  const std::shared_ptr<Fourier> transform;
  const Index channels;
  const Weighted weighted;

 protected:
  /// The sums without the weights, for as many channels as the transform takes at once, and the scratch for that.
  virtual void sum(const Application& a, Index count) const;
  [[nodiscard]] virtual Index sum_scratch(Index /*count*/) const { return 0; }
  [[nodiscard]] virtual LinearOperator with_channels(Index count) const;
  /// The kernels of the normal form, or null if it is not to be a convolution.
  [[nodiscard]] virtual std::shared_ptr<ToeplitzKernels> kernels() const;

 private:
  /// The real factors of the samples. Either may be null.
  [[nodiscard]] std::array<const float*, 2> factors() const;
};

/// Fills in what kernels take from their transform.
void describe_kernels(ToeplitzKernels& kernels, const std::shared_ptr<Fourier>& transform);

}  // namespace mrirecon
