#include <algorithm>

#include "commands.hpp"
#include "console.hpp"
#include "io/images/sidecar.hpp"
#include "io/report/page.hpp"
#include "output_names.hpp"
#include "ranks/join.hpp"
#include "ranks/shared_channels.hpp"
#include "ranks/together.hpp"

namespace mrirecon {
namespace {

namespace fs = std::filesystem;

std::string summary_of(const Job& job, const Device& device, const Journal& journal) {
  std::string text = fmt::format("{} on {}", job.pipeline->name, device.name());
  if (!job.reason.empty()) text += ", because " + job.reason;
  if (journal.choices.contains("tensor"))
    text += "; the tensor is " + std::get<std::string>(journal.choices.at("tensor"));
  if (!job.layout.cartesian) {
    text +=
        fmt::format("; trajectory read as {} in {}", std::get<std::string>(journal.choices.at("trajectory_columns")),
                    std::get<std::string>(journal.choices.at("trajectory_units")));
  }
  if (journal.choices.contains("gradient_delay_samples"))
    text += fmt::format("; a gradient delay of {:.2f} samples corrected",
                        std::get<double>(journal.choices.at("gradient_delay_samples")));
  if (journal.choices.contains("gradient_delay_cycles")) {
    const auto& cycles = std::get<Vector>(journal.choices.at("gradient_delay_cycles"));
    text += fmt::format("; gradient delays of ({:.2f}, {:.2f}, {:.2f}) cycles corrected", cycles.x, cycles.y, cycles.z);
    if (const double radians = distance(std::get<Vector>(journal.choices.at("eddy_phase_radians")), {}); radians > 0)
      text += fmt::format(", and an eddy-current phase of {:.2f} radians", radians);
  }
  return text;
}

InputFiles inputs_for(InputFiles files, const fs::path& scan, const std::string& name) {
  files.scan = scan;
  for (fs::path* side : {&files.trajectory, &files.coil_maps, &files.prior, &files.field_map, &files.noise,
                         &files.sequence, &files.opposite, &files.basis, &files.schedule, &files.dictionary})
    *side = fill_in(*side, name);
  return files;
}

/// A word that names no file may have been meant for an option, and then no scan would get what was meant.
void check_scans(const std::vector<std::string>& scans) {
  for (const std::string& scan : scans) {
    std::error_code ignored;
    if (scans.size() > 1 &&
        std::ranges::none_of(InputFiles{scan}.all(), [&](const auto& file) { return exists(file, ignored); }))
      throw Error("{} is given as a scan, and there is no such file", scan);
  }
}

/// `kept` are the files that no output may replace, and gets those written.
void reconstruct_scan(World& world, const Arguments& arguments, const std::string& name, std::vector<fs::path>& kept) {
  fs::path report;
  std::optional<ImagePath> output;
  RanksSharingChannels share(world);
  std::optional<FileRun> run;
  Outputs outputs(kept);
  std::optional<ImageFiles> images;
  open_on_all_ranks(world, arguments.inputs.all(), [&] {
    run.emplace(arguments, world.rank, world.size, &share);
    if (world.rank > 0) return;
    const bool is_default = arguments.output.empty();
    output.emplace(is_default ? fmt::format("{{}}_{}.nii.gz", run->job().pipeline->name) : arguments.output.string(),
                   name, is_default || arguments.anonymize, run->scan().scan_hash, run->journal());
    images.emplace(run->files_at(outputs, output->path()));
    report = fill_in(arguments.report, output->name());
    if (!report.empty() && !images->has_sidecar_at(report)) outputs.reserve(report);
    if (names_page(report)) run->keep_exhibits();
  });
  const auto solve = [&](const Sink& sink) {
    run->job().calibration.share != nullptr ? share.solve(*run, sink) : solve_on_all_ranks(world, *run, sink);
  };
  if (world.rank > 0) return solve({});
  {
    ProgressBar bar(run->job().pipeline->name, arguments.quiet);
    solve({std::bind_front(&ImageFiles::set, &*images), std::bind_front(&ProgressBar::show, &bar)});
    run->journal().timed("write", [&] { images->write(); });
  }
  if (!report.empty()) {
    const fs::path staged = outputs.stage(report);
    const RunRecord record = run->record(output->path());
    write_file(staged,
               names_page(report) ? format_page(record, images->series()) : join_report(staged, format_report(record)));
  }
  const std::vector<fs::path> written = output->commit(outputs);
  kept.insert(kept.end(), written.begin(), written.end());
  print_outcome(run->journal(), summary_of(run->job(), run->device(), run->journal()), written, arguments.quiet,
                arguments.scans.size() > 1 ? arguments.inputs.scan.string() + ": " : "");
}

}  // namespace

void run_reconstruct(const Arguments& given) {
  Arguments arguments = given;
  const std::unique_ptr<World> world = join_world(arguments.alone);
  bool failed = false;
  // Only the first rank speaks or fails: a launcher ends it, perhaps before it has spoken, once another fails.
  const auto attempt = [&](const std::string& subject, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (world->rank == 0) print_error(subject + cause_of(error));
      failed = true;
    }
  };

  std::vector<std::string> names;
  // The names of side inputs are the scans' own, also under --anonymize.
  std::vector<std::string> own_names;
  std::vector<fs::path> kept;
  attempt("", [&] {
    set_up_rank(*world, arguments);
    open_on_all_ranks(*world, {}, [&] { check_scans(arguments.scans); });
    own_names = names_of(arguments.scans, false);
    names = names_of(arguments.scans, arguments.anonymize);
  });
  for (std::size_t i = 0; i < names.size(); ++i)
    std::ranges::copy(inputs_for(given.inputs, arguments.scans[i], own_names[i]).all(), std::back_inserter(kept));
  std::unique_ptr<Device> gpu;
  arguments.placement.scans = std::ssize(names);
  // What one rank keeps would be missing from the share of the others.
  if (arguments.placement.local_ranks == 1) arguments.placement.kept_gpu = &gpu;
  for (std::size_t i = 0; i < names.size(); ++i) {
    arguments.inputs = inputs_for(given.inputs, arguments.scans[i], own_names[i]);
    attempt(names.size() > 1 ? arguments.scans[i] + ": " : "",
            [&] { reconstruct_scan(*world, arguments, names[i], kept); });
  }
  if (failed && world->rank == 0) throw AlreadySaid{};
}

}  // namespace mrirecon
