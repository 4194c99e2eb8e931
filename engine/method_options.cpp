#include "engine/method_options.hpp"

#include "pipelines/pipeline.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

void add_sign(CLI::App& app, const char* name, std::optional<int>& value, const char* help) {
  app.add_option_function<int>(
         name, [&value](int sign) { value = sign; }, help)
      ->check(CLI::IsMember({-1, 1}))
      ->type_name("");
}

void add_regularizer(CLI::App& app, Options& options) {
  const auto set = [&options](const std::vector<std::string>& terms) {
    for (const std::string& text : terms) {
      const std::string word = text.substr(0, text.find(':'));
      if (const auto quadratic = value_of<Regularizer>(text); quadratic && terms.size() == 1) {
        options.regularizer = *quadratic;
        continue;
      }
      const auto kind = value_of<Sparsity>(word);
      float lambda = 0;
      const bool weighted = word != text;
      if (!kind || options.favours(*kind) ||
          (weighted &&
           !(CLI::detail::lexical_cast(text.substr(word.size() + 1), lambda) && lambda >= 0 && lambda <= 1e6F))) {
        throw CLI::ValidationError("--regularizer",
                                   "must be auto, l2 or smooth, or a list of wavelet, tv, llr and temporal-tv, such as "
                                   "wavelet,temporal-tv:0.01");
      }
      options.sparsity.push_back({*kind, weighted ? std::optional(lambda) : std::nullopt});
    }
  };
  app.add_option_function<std::vector<std::string>>(
         "--regularizer", set,
         "For sense: l2, or smooth (the default with --prior)\nFor cs: a sum of wavelet (the default), tv, llr and "
         "temporal-tv, each with its own lambda if given")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME[:X],...");
}

void add_reconstruction(CLI::App& app, Options& options) {
  app.option_defaults()->group("Reconstruction");
  std::vector<std::string> pipelines{"auto"};
  std::string help = "auto: picks one of the others, and says why";
  for (const Pipeline& pipeline : all_pipelines()) {
    pipelines.emplace_back(pipeline.name);
    help += fmt::format("\n{}: {}", pipeline.name, pipeline.summary);
  }
  app.add_option("--pipeline", options.pipeline, help)
      ->check(CLI::IsMember(pipelines))
      ->type_name("")
      ->capture_default_str();
  add_number(app, "--virtual-coils", options.virtual_coils, Index{1}, limits::channels,
             "Compress the channels to this many");
  add_number(app, "--map-sets", options.map_sets, Index{1}, Index{2},
             "Sets of coil maps for sense (default: 2 if the object folds over)");
  add_choice(app, "--combine", options.combination,
             "Coil combination of direct and grappa (auto: maps with --coil-maps)");
  add_choice(app, "--partial-fourier", options.partial_fourier, "What fills the missing side of k-space");
  add_regularizer(app, options);
  add_number(app, "--lambda", options.lambda, 0.0F, 1e6F,
             "Its strength, whatever the data's scale (default: follows the noise)");
  add_stopping(app, options);
  add_fourier(app, options);
  add_choice(app, "--voxel-basis", options.voxel_basis, "What a voxel is in the signal model of an iterative pipeline");
  app.add_flag("--complex", options.keep_phase, "Keep the phase (default: magnitude)");
  app.add_flag("--snr-units", options.snr_units, "Divide each voxel by the standard deviation of its noise");
  app.add_flag("--g-factor", options.g_factor, "Write OUT_gfactor too");
  add_number(app, "--replicas", options.replicas, 8, 100000,
             "Reconstructions with added noise that those two are measured from (default: by the matrix)");
}

void add_field(CLI::App& app, Options& options) {
  app.option_defaults()->group("Off-resonance");
  add_choice(app, "--field-units", options.field_units, "Of an image given with --field-map");
  add_sign(app, "--field-sign", options.reading.field_sign,
           "Sign of f t in the stored samples' exponent (default: that of k.x)");
  add_number(app, "--echo-time", options.echo_time_ms, -1e4, 1e4,
             "Give the image the phase that it had this many ms before the echo");
  add_number(app, "--dwell", options.reading.dwell_us, 1e-3, 1e5,
             "Microseconds between samples, in place of the file's");
  add_number(app, "--echo-spacing", options.reading.echo_spacing_ms, 1e-3, 1e3,
             "Milliseconds between the lines of EPI, likewise");
  add_number(app, "--smoothing", options.smoothing, 0.0F, 1e4F,
             "Of an estimated field map (default: follows the noise)");
}

void add_contrasts(CLI::App& app, Options& options) {
  app.option_defaults()->group("Maps");
  add_times(app, "--te", options.reading.echo_times_ms, "The echo time of each contrast, in place of the header's");
  add_times(app, "--ti", options.reading.inversion_times_ms, "The inversion time of each contrast, likewise");
  app.add_flag("--look-locker", options.look_locker, "Correct T1 for the excitations that sampled the recovery");
}

}  // namespace

void add_times(CLI::App& app, const char* name, std::vector<double>& times_ms, const char* help) {
  const auto set = [name, &times_ms](const std::vector<double>& given) {
    if (!std::ranges::all_of(given, [](double time) { return time >= 0 && time <= 1e6; }))
      throw CLI::ValidationError(name, "must be times from 0 to 1e6 ms");
    times_ms = given;
  };
  app.add_option_function<std::vector<double>>(name, set, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("MS,MS...");
}

void add_stopping(CLI::App& app, Options& options) {
  add_number(app, "--iterations", options.iterations, 1, 100000, "The most iterations (default: 60, and for cs 200)");
  add_number(app, "--tolerance", options.tolerance, 0.0F, 1.0F, "Relative residual to stop at; 0 runs every iteration");
}

void add_fourier(CLI::App& app, Options& options) {
  add_number(app, "--accuracy", options.accuracy, 1e-6, 0.1,
             "Relative error allowed to the NUFFT and to the field's approximation");
  add_choice(app, "--fourier", options.fourier, "How the encoding operator is applied");
}

void add_reading(CLI::App& app, ReadingOptions& reading) {
  app.option_defaults()->group("Reading");
  add_number(app, "--noise-dwell", reading.noise_dwell_us, 1e-3, 1e6,
             "The noise scan's dwell time in microseconds, where its file is wrong");
  add_number(app, "--centre-line", reading.centre_line, Index{0}, Index{65535},
             "The line counter at the centre of k-space");
  add_number(app, "--centre-partition", reading.centre_partition, Index{0}, Index{65535},
             "The partition counter there");
  add_number(app, "--spokes-per-frame", reading.spokes_per_frame, Index{1}, Index{1} << 20,
             "Make a frame of every so many spokes, in the order acquired");
  add_choice(app, "--gradient-delays", reading.gradient_delays, "Whether to estimate and correct them for spokes");
  add_choice(app, "--trajectory-units", reading.trajectory_units, "Units of the stored trajectory");
  add_choice(app, "--trajectory-columns", reading.trajectory_columns,
             "Its coordinate columns; none places lines by their counters");
  add_sign(app, "--k-sign", reading.k_sign,
           "Sign of k.x in the stored samples' exponent (default: 1 for Siemens, else -1)");
}

void add_method(CLI::App& app, Options& options) {
  add_reconstruction(app, options);
  add_field(app, options);
  add_contrasts(app, options);
  add_reading(app, options.reading);
}

}  // namespace mrirecon
