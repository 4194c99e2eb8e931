#pragma once

#include "io/twix/measurements.hpp"
#include "recon/scan/source.hpp"

/// The blocks that follow a measurement's header: its readouts, physiological data, and a last one that ends it.
namespace mrirecon::twix {

/// Where a readout's samples are.
struct Block {
  std::uint64_t offset;
  std::uint16_t channels;
  /// The bytes of the header that precedes each channel's samples.
  std::uint8_t channel_header_bytes;
  /// Whether the receiver took it at a lower gain.
  bool needs_correction;
  bool is_adjustment = false;
};

/// A diffusion sequence keeps the B matrix and the nominal b-value in these.
using IceParameters = std::array<std::uint16_t, 7>;

struct BlockIndex {
  /// With the flags and counters of MRD, and no dwell time.
  std::vector<AcquisitionHeader> readouts;
  std::vector<Block> blocks;
  std::vector<IceParameters> ice_parameters;
  /// Whether the block that ends the measurement is there.
  bool is_whole = false;
};

BlockIndex index_blocks(const File& file, const Measurement& measurement);

/// Leaves the block's samples in the array, as [channel][sample].
void read_block(const File& file, const Block& block, Index samples, std::vector<Complex>& values);

}  // namespace mrirecon::twix
