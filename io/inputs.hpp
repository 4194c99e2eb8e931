#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "recon/scan/geometry.hpp"
#include "recon/scan/side_inputs.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// The files of a run. Empty paths are not given.
struct InputFiles {
  /// "-" is standard input.
  std::filesystem::path scan;
  std::string group;
  /// These two are for a .cfl scan.
  std::filesystem::path trajectory;
  std::optional<Shape> matrix;
  std::filesystem::path coil_maps;
  std::filesystem::path prior;
  std::filesystem::path field_map;
  std::filesystem::path noise;
  std::string noise_group;
  std::filesystem::path sequence;
  /// Of a Siemens file, from 1.
  std::optional<Index> measurement;
  /// The same scan with opposite blips.
  std::filesystem::path opposite;
  std::filesystem::path basis;
  std::filesystem::path schedule;
  std::filesystem::path dictionary;

  /// Every file that will be read.
  [[nodiscard]] std::vector<std::filesystem::path> all() const;
};

/// Coil maps with the slices along z, and their place in the patient if the file gives one.
struct SuppliedMaps {
  Volumes volumes;
  std::optional<Geometry> geometry;
  std::optional<Volumes> background = {};
};

struct Inputs {
  std::unique_ptr<ScanSource> scan;
  std::optional<SuppliedMaps> coil_maps;
  PlacedImage prior;
  std::unique_ptr<ScanSource> noise;
  /// A field map, or the scan that one is still to be estimated from.
  PlacedImage field_map;
  std::unique_ptr<ScanSource> field_scan;
  FieldUnits field_units = FieldUnits::automatic;

  std::shared_ptr<const Curves> basis;
  std::shared_ptr<const Schedule> schedule;
  std::shared_ptr<const Dictionary> dictionary;

  [[nodiscard]] SideInputs side() const {
    return {coil_maps ? &coil_maps->volumes : nullptr,
            prior,
            noise.get(),
            field_map,
            field_units,
            basis,
            schedule,
            dictionary,
            coil_maps && coil_maps->background ? &*coil_maps->background : nullptr};
  }
};

bool is_twix_file(const std::filesystem::path& path);

Inputs open_inputs(const InputFiles& files);

/// All but the scan.
Inputs open_side_inputs(const InputFiles& files, bool scan_has_geometry);

}  // namespace mrirecon
