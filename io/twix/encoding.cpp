#include <algorithm>

#include "io/mrd/xml.hpp"
#include "io/twix/header.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon::twix {
namespace {

/// The protocol's codes.
constexpr double three_dimensional = 4;
constexpr double regrids_trapezoid = 2;
constexpr double no_inversion = 4;
constexpr double retrospective_gating = 8;

Index whole(double value) { return std::llround(std::clamp(value, 0.0, 1e9)); }

Index count_of(const Yaps& yaps, const std::string& key) { return std::max<Index>(whole(yaps.number(key)), 1); }

void set_spaces(const Protocol& protocol, bool is_ramp_sampled, EncodingSpace& space) {
  const Yaps& yaps = protocol.yaps;
  const bool is_volume = yaps.number("sKSpace.ucDimension") == three_dimensional;
  const Index base = whole(yaps.number("sKSpace.lBaseResolution"));
  const Triple<double> fov_mm{yaps.number("sSliceArray.asSlice[0].dReadoutFOV"),
                              yaps.number("sSliceArray.asSlice[0].dPhaseFOV"),
                              yaps.number("sSliceArray.asSlice[0].dThickness")};
  if (base == 0 || !(fov_mm.x > 0 && fov_mm.y > 0))
    throw Error("the Siemens protocol is damaged: it gives no base resolution or no field of view");

  const Index columns = whole(protocol.meas.number("DERIVED", "ImageColumns"));
  const Index lines = whole(protocol.meas.number("DERIVED", "ImageLines"));
  const Index interpolated = yaps.number("sKSpace.uc2DInterpolation") > 0 ? 2 * base : base;
  space.recon = {{columns, lines, is_volume ? count_of(yaps, "sKSpace.lImagesPerSlab") : 1}, fov_mm};
  if (columns == 0 || lines == 0) {
    space.recon.matrix.x = interpolated;
    space.recon.matrix.y = whole(static_cast<double>(interpolated) * fov_mm.y / fov_mm.x);
  }

  // On ramps the gradient's area spans the base resolution, however many samples there are.
  const double stated = protocol.meas.number("YAPS", "flReadoutOSFactor");
  const double along_read = is_ramp_sampled ? 1 : stated > 0 ? stated : 2;
  const double dialog = yaps.number("sKSpace.dPhaseOversamplingForDialog");
  const double along_phase = 1 + (dialog > 0 ? dialog : protocol.meas.number("DERIVED", "phaseOversampling"));
  const double along_slab = 1 + (is_volume ? yaps.number("sKSpace.dSliceOversamplingForDialog") : 0);
  space.encoded = {{whole(static_cast<double>(base) * along_read), whole(yaps.number("sKSpace.lPhaseEncodingLines")),
                    is_volume ? count_of(yaps, "sKSpace.lPartitions") : 1},
                   {fov_mm.x * along_read, fov_mm.y * along_phase, fov_mm.z * along_slab}};
}

/// The protocol gives what the scan was meant to have. Sequences count some things that it does not.
void set_limits(const Yaps& yaps, const BlockIndex& index, EncodingSpace& space) {
  const auto last = [](Index count) { return std::clamp<Index>(count - 1, 0, UINT16_MAX); };
  CounterLimits& limits = space.limits;
  limits = {.partition = last(space.encoded.matrix.z),
            .slices = last(count_of(yaps, "sSliceArray.lSize")) + 1,
            .repetition = last(whole(yaps.number("lRepetitions")) + 1),
            .line = last(space.encoded.matrix.y)};
  // Only an aborted scan lacks averages or echoes by accident: others have combined them, or never had them.
  if (!index.is_whole) {
    limits.average = last(count_of(yaps, "lAverages"));
    limits.contrast = last(count_of(yaps, "lContrasts"));
  }
  Index repetition = *limits.repetition;
  for (const AcquisitionHeader& readout : index.readouts) {
    if (!is_imaging(readout)) continue;
    const Counters& c = readout.counters;
    if (!space.centre_line) space.centre_line = c.user[5];
    if (!space.centre_partition) space.centre_partition = c.user[6];
    limits.average = std::max<Index>(limits.average, c.average);
    limits.contrast = std::max<Index>(limits.contrast, c.contrast);
    limits.phase = std::max<Index>(limits.phase, c.phase);
    limits.set = std::max<Index>(limits.set, c.set);
    limits.segment = std::max<Index>(limits.segment, c.segment);
    limits.repetition = repetition = std::max<Index>(repetition, c.repetition);
  }
}

void set_parallel_imaging(const Yaps& yaps, EncodingSpace& space) {
  space.acceleration = {1, count_of(yaps, "sPat.lAccelFactPE"), count_of(yaps, "sPat.lAccelFact3D")};
  const Index mode = whole(yaps.number("sPat.ucRefScanMode"));
  if (voxels(space.acceleration) > 1 && mode > 1)
    space.calibration_mode = mode == 2 ? "embedded" : mode >= 16 && mode <= 64 ? "interleaved" : "separate";
}

void set_times(const Yaps& yaps, const CounterLimits& limits, ScanHeader& header) {
  // The lists go on with stale entries.
  const auto times_ms = [&](const char* list, Index count) {
    std::vector<double> times;
    for (Index i = 0; i < count && yaps.number(fmt::format("{}[{}]", list, i)) > 0; ++i)
      times.push_back(yaps.number(fmt::format("{}[{}]", list, i)) / 1000);
    return times;
  };
  header.echo_times_ms = times_ms("alTE", std::min(count_of(yaps, "lContrasts"), limits.contrast + 1));
  if (const double inversion = yaps.number("sPrepPulses.ucInversion"); inversion != 0 && inversion != no_inversion)
    header.inversion_times_ms = times_ms("alTI", std::max(count_of(yaps, "lInvContrasts"), limits.set + 1));
  if (!header.inversion_times_ms.empty()) header.user_parameters[ScanHeader::inversion_is_on] = "1";
  if (const double tr_us = yaps.number("alTR[0]"); tr_us > 0) header.details["TR"] = fmt::format("{}", tr_us / 1000);
  if (const double degrees = yaps.number("adFlipAngleDegree[0]"); degrees > 0)
    header.details["flipAngle_deg"] = fmt::format("{}", degrees);
}

Trapezoid readout_gradient(const XProtocol& meas) {
  const auto time_us = [&](const char* name) { return meas.number("YAPS", name); };
  // A flat top of 0 would say that there are no ramps, so a triangle gets the least of one.
  return {time_us("alRegridRampupTime"), std::max(time_us("alRegridFlattopTime"), 1e-3),
          time_us("alRegridRampdownTime"), time_us("alRegridDelaySamplesTime")};
}

}  // namespace

void refuse_unreadable_kinds(const Protocol& protocol, const BlockIndex& index) {
  const Yaps& yaps = protocol.yaps;
  const std::string program = xml::lower_case(protocol.meas.text("YAPS", "tICEProgramName"));
  if (yaps.number("sSpecPara.lVectorSize") > 1 &&
      (yaps.number("sKSpace.lBaseResolution") <= 1 || program.find("spec") != std::string::npos))
    throw Error("the scan is spectroscopy, which is not supported: only images are reconstructed");

  constexpr const char* remedy = "convert it to ISMRMRD with its trajectory, or for Pulseq give --sequence";
  if (const Index code = whole(yaps.number("sKSpace.ucTrajectory")); code > 1) {
    throw Error("the scan is {}, and a Siemens file does not tell that trajectory; {}",
                code == 2   ? "radial"
                : code == 4 ? "spiral"
                : code == 8 ? "BLADE"
                            : "not Cartesian",
                remedy);
  }
  if (protocol.meas.number("YAPS", "alRegridMode") > regrids_trapezoid)
    throw Error("the scan is EPI on sinusoidal ramps, whose trajectory is not supported; {}", remedy);
  const auto only_counts = [](const AcquisitionHeader& readout) {
    return is_imaging(readout) && readout.counters.user[5] == 0 && readout.counters.line > 1;
  };
  if (std::ranges::any_of(index.readouts, only_counts))
    throw Error("the readouts give no centre line, so their counters do not tell the trajectory; {}", remedy);
}

void describe_encoding(const Protocol& protocol, const BlockIndex& index, ScanHeader& header) {
  const Yaps& yaps = protocol.yaps;
  const XProtocol& meas = protocol.meas;
  const bool is_ramp_sampled = meas.number("YAPS", "alRegridMode") == regrids_trapezoid;
  const bool is_epi = is_ramp_sampled || meas.text("DICOM", "tScanningSequence").find("EP") != std::string::npos;
  EncodingSpace& space = header.encodings.emplace_back();
  space.trajectory = is_epi ? "epi" : "cartesian";
  set_spaces(protocol, is_ramp_sampled, space);
  set_limits(yaps, index, space);
  set_parallel_imaging(yaps, space);
  set_times(yaps, space.limits, header);
  if (is_ramp_sampled) space.trapezoid = readout_gradient(meas);
  if (const double spacing_us = meas.number("YAPS", "lEchoSpacing"); is_epi && spacing_us > 0)
    header.echo_spacing_ms = spacing_us / 1000;
  if (yaps.number("sPhysioImaging.lMethod1") == retrospective_gating && yaps.number("sPhysioImaging.lSignal1") > 1)
    header.user_parameters["RetroGatedImages"] = std::to_string(count_of(yaps, "sPhysioImaging.lRetroGatedImages"));
  if (const Index factor = count_of(yaps, "sSliceAcceleration.lMultiBandFactor"); factor > 1) {
    header.user_parameters["MultibandFactor"] = std::to_string(factor);
    header.user_parameters["FOVShiftFactor"] = std::to_string(count_of(yaps, "sSliceAcceleration.lFOVShiftFactor"));
  }
}

}  // namespace mrirecon::twix
