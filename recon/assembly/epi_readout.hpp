#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Where the kept samples of an EPI readout lie along kx, in the order acquired.
struct EpiSamples {
  /// In cycles per voxel of the output.
  std::vector<double> k;
  /// What each sample must be multiplied by, in turns, to centre the field of view on the slice's position.
  std::vector<double> turns;
};

EpiSamples epi_samples(const ScanHeader& header, const ScanLayout& layout, const AcquisitionHeader& readout);
/// The same from its stored trajectory, for a gradient that is late by so many samples.
EpiSamples stored_epi_samples(const ScanLayout& layout, const Acquisition& readout, double late_samples = 0);
/// By kx in FFT order: 1 for the cells of a grid that lie within the readout.
std::vector<std::uint8_t> cells_reached(const EpiSamples& samples, Index width);
double stored_kx(const ScanLayout& layout, const Acquisition& readout, Index sample);

}  // namespace mrirecon
