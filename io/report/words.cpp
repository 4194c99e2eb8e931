#include "io/report/words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mrirecon {
namespace {

struct Meaning {
  std::string_view name;
  const char* words;
};

constexpr Meaning choice_meanings[] = {
    {"pipeline", "The pipeline"},
    {"pipeline_reason", "Why it was picked"},
    {"measurement", "The measurement of the Siemens file"},
    {"sequence", "The Pulseq sequence"},
    {"habits", "The converter whose habits were undone"},
    {"vendor_inferred_from", "What showed that the data are Siemens'"},
    {"sampling", "The kind of sampling"},
    {"channels", "Receive channels"},
    {"slices", "Slices or slabs"},
    {"images_per_slice", "Images of each slice"},
    {"imaging_readouts", "Readouts for the images"},
    {"axes", "Counters that were read as others"},
    {"echoes_by_order", "Echoes that were told apart by their order"},
    {"echoes_past_limits", "Unencoded echoes that were dropped"},
    {"retro_gated_phases", "Cardiac phases by retrospective gating"},
    {"borrowed_readouts", "Readouts that were taken from an earlier cardiac phase"},
    {"spokes_per_frame", "Spokes in a frame"},
    {"motion_states", "States of the breathing"},
    {"breathing", "The source of the breathing signal"},
    {"encoded_matrix", "The encoded matrix"},
    {"solved_matrix", "The matrix that was solved on"},
    {"image_matrix", "The matrix of the output"},
    {"voxel_mm", "The voxel size in mm"},
    {"object_overhangs", "The object reaches past the field of view"},
    {"readout_oversampling", "The oversampling of the readouts"},
    {"centre_line", "The line at the centre of k-space"},
    {"centre_partition", "The partition at the centre of k-space"},
    {"acceleration", "The net acceleration, calibration lines included"},
    {"k_sign", "The sign of k.x in the stored samples"},
    {"trajectory_columns", "The trajectory's coordinate columns"},
    {"trajectory_first_column", "Its first column"},
    {"trajectory_third_column", "Its third column"},
    {"trajectory_units", "Its units"},
    {"trajectory_units_inferred", "Those units were inferred"},
    {"trajectory_reach", "Its reach, where the edge of the matrix is 1"},
    {"samples_beyond_matrix", "Samples past the matrix, which were left out"},
    {"whitened", "The channels were whitened by a noise scan"},
    {"noise_from", "The source of the noise scan"},
    {"noise_readouts", "Noise readouts in the scan"},
    {"noise_dwell_us", "The dwell time of the noise, in microseconds"},
    {"dwell_us", "The dwell time of the data, in microseconds"},
    {"spikes_in_noise", "Spikes that were dropped from the noise"},
    {"readouts_with_spikes", "Readouts from which spikes were removed"},
    {"virtual_coils", "Channels after compression"},
    {"energy_in_virtual_coils", "The share of the energy that those keep, noise included"},
    {"ramp_sampling", "EPI was sampled on its ramps"},
    {"ghost_source", "What the EPI ghost was estimated from"},
    {"ghost_shift_cycles", "The shift of odd and even lines, in cycles per field of view"},
    {"ghost_phase_degrees", "The phase of odd and even lines, in degrees"},
    {"drift_degrees_per_line", "The largest frequency drift, in degrees per line"},
    {"echo_phase_degrees", "The largest phase of an echo in the train, in degrees"},
    {"loss_by_averaging", "The largest share of power that averaging in k-space would lose"},
    {"gradient_delay_samples", "The gradient delay, in samples"},
    {"gradient_delay_cycles", "The gradient delays, in cycles per field of view"},
    {"eddy_phase_radians", "The phase of eddy currents, in radians"},
    {"shots", "Shots with a phase of their own"},
    {"navigated_images", "Images whose shot phases started from navigators"},
    {"multiband", "The multiband factor"},
    {"caipi_shift", "The CAIPI shift, as a divisor of the field of view"},
    {"caipi_direction", "The direction of the blips"},
    {"blip_origin", "Where the blips leave no phase"},
    {"blip_degrees", "The phase of each blip, in degrees"},
    {"blip_misfit", "The share of the central lines that the references leave unexplained"},
    {"slice_ghost_degrees", "The largest difference between the ghosts of the slices, in degrees"},
    {"calibration", "The calibration lines"},
    {"calibration_block", "The calibration block"},
    {"calibration_completed_by", "What filled the gaps in that block"},
    {"echo_offset_cycles", "The echo's offset from the centre, in cycles per field of view"},
    {"coil_maps", "The source of the coil maps"},
    {"coil_map_estimates", "How often coil maps were estimated"},
    {"calibration_rank", "Strong patterns in the calibration"},
    {"calibration_rank_with_weak_patterns", "Strong and weak patterns in the calibration"},
    {"map_sets", "Sets of coil maps"},
    {"grappa_lattice", "GRAPPA's lattice"},
    {"grappa_lambda", "The Tikhonov weight of GRAPPA's fit"},
    {"slice_grappa_kernel", "The kernel of slice-GRAPPA"},
    {"slice_grappa_lambda", "The Tikhonov weight of its fit"},
    {"combination", "The coil combination"},
    {"field_sign", "The sign of f t in the stored samples"},
    {"field_units", "The units of the field map"},
    {"field_readings_tested", "Other signs and units of the field map were tried"},
    {"field_range_hz", "The range of the field, in Hz"},
    {"readout_ms", "The time over which it acts, in ms"},
    {"field_terms", "Time segments of the field model"},
    {"toeplitz_terms", "Terms of its Toeplitz form"},
    {"unambiguous_field_hz", "The field that the echoes can tell either way, in Hz"},
    {"smoothing", "The smoothing of the field map"},
    {"coefficients", "Coefficients of the subspace"},
    {"regularizer", "The regulariser"},
    {"prior_edge_fraction", "The step that counts as an edge of the prior, as a share of its range"},
    {"unfolding", "How regular undersampling was unfolded"},
    {"fourier", "How the encoding operator was applied"},
    {"fourier_reason", "Why it was applied so"},
    {"accuracy", "The relative error allowed to it"},
    {"voxel_basis", "What a voxel is in the model"},
    {"partial_fourier", "What filled the missing side of k-space"},
    {"noise_replicas", "Reconstructions with added noise"},
    {"image_noise", "The noise level that the fit assumed"},
    {"tensor", "The diffusion tensor"},
    {"look_locker", "T1 was corrected for Look-Locker sampling"},
    {"match_residual", "The share of the signal that the dictionary leaves unexplained"},
    {"device_reason", "Why this device was used"},
    {"predicted_cpu_seconds", "The seconds predicted for the CPU"},
    {"predicted_gpu_seconds", "The seconds predicted for a GPU"},
    {"predicted_device_bytes", "The bytes predicted for the device"},
    {"tuned", "This machine has been tuned"},
    {"slices_at_once", "Slices that were worked on at once"},
    {"images_at_once", "Images that were solved at once"},
    {"channels_at_once", "Channels that were transformed at once"},
    {"ranks", "MPI ranks"},
    {"ranks_share", "What the ranks divided"},
};

constexpr Meaning stage_meanings[] = {
    {"open", "Opening and surveying the scan"},
    {"field_map", "Estimating the field map"},
    {"read", "Reading and correcting readouts"},
    {"open_device", "Waiting for the device"},
    {"blips", "Finding the phase of the blips"},
    {"coil_maps", "Coil maps"},
    {"dictionary", "Simulating the dictionary"},
    {"plan", "Planning transforms"},
    {"fill", "Filling skipped lines"},
    {"shot_phases", "The phases of the shots"},
    {"adjoint", "Back-projecting the data"},
    {"solve", "Solving"},
    {"frames", "Making frames from coefficients"},
    {"fit", "Fitting the signal model"},
    {"check", "Checking the result"},
    {"noise", "Measuring the noise"},
    {"leakage", "Measuring leakage"},
    {"deliver", "Cropping and scaling images"},
    {"write", "Writing"},
};

struct ValueInWords {
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(Index value) const { return std::to_string(value); }
  std::string operator()(double value) const { return fmt::format("{:.4g}", value); }
  std::string operator()(const std::string& value) const { return value; }
  template <class T>
  std::string operator()(const Triple<T>& value) const {
    return fmt::format("{} x {} x {}", (*this)(value.x), (*this)(value.y), (*this)(value.z));
  }
};

}  // namespace

std::string in_words(const Journal::Value& value) { return std::visit(ValueInWords{}, value); }

std::vector<ChoiceInWords> in_words(const std::map<std::string, Journal::Value>& choices) {
  std::map<std::string, Journal::Value> left = choices;
  std::vector<ChoiceInWords> listed;
  for (const Meaning& meaning : choice_meanings) {
    if (const auto found = left.extract(std::string(meaning.name)))
      listed.push_back({found.key(), meaning.words, in_words(found.mapped())});
  }
  for (const auto& choice : left) listed.push_back({choice.first, choice.first, in_words(choice.second)});
  return listed;
}

std::string meaning_of_stage(const std::string& name) {
  const auto* found = std::ranges::find(stage_meanings, name, &Meaning::name);
  return found != std::end(stage_meanings) ? found->words : name;
}

}  // namespace mrirecon
