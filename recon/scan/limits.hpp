#pragma once

#include "primitives/core/shape.hpp"

/// Input past these is refused before anything is allocated for it. docs/input.md lists them.
namespace mrirecon::limits {

inline constexpr Index matrix_axis = 8192;
inline constexpr Index matrix_voxels = Index{1} << 30;
/// A slice's matrix may have this many voxels for each of its samples, and all images together 16 times as many. Scans
/// are interpolated and accelerated by far less. Small claims, in voxels times channels, are not questioned.
inline constexpr Index voxels_per_sample = 256;
inline constexpr Index unquestioned_voxels = Index{1} << 22;
inline constexpr Index multiband = 24;
inline constexpr Index caipi_shift = 24;
/// Of one image, where they are kept apart.
inline constexpr Index shots = 256;
inline constexpr Index dictionary_values = Index{1} << 28;
inline constexpr Index channels = 256;
inline constexpr Index trajectory_columns = 16;
inline constexpr Index epi_samples = 4096;
inline constexpr Index fastmri_slice_values = Index{1} << 27;
inline constexpr Index acquisitions = Index{1} << 25;
/// The range of a field map times the duration of a shot.
inline constexpr Index field_cycles = 150;
inline constexpr Index gated_phases = 512;
inline constexpr Index images = Index{1} << 22;
inline constexpr Index message_bytes = Index{256} << 20;
inline constexpr Index header_bytes = Index{16} << 20;
inline constexpr Index twix_measurements = 64;
/// Of a Pulseq sequence: its file, its blocks, the samples of all its shapes, and those of one ADC event and of all.
inline constexpr Index sequence_bytes = Index{512} << 20;
inline constexpr Index sequence_blocks = Index{1} << 23;
inline constexpr Index shape_samples = Index{1} << 24;
inline constexpr Index adc_samples = Index{1} << 22;
inline constexpr Index sequence_samples = Index{1} << 32;

}  // namespace mrirecon::limits
