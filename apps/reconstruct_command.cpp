#include <algorithm>
#include <set>

#include "commands.hpp"
#include "console.hpp"
#include "ranks/join.hpp"
#include "ranks/together.hpp"

namespace mrirecon {
namespace {

namespace fs = std::filesystem;

std::string summary_of(const Job& job, const Device& device, const Journal& journal) {
  std::string text = fmt::format("{} on {}", job.pipeline.name, device.name());
  if (!job.reason.empty()) text += ", because " + job.reason;
  if (!job.layout.cartesian) {
    text +=
        fmt::format("; trajectory read as {} in {}", std::get<std::string>(journal.choices.at("trajectory_columns")),
                    std::get<std::string>(journal.choices.at("trajectory_units")));
  }
  if (!job.layout.delays.empty()) {
    const auto& cycles = std::get<Vector>(journal.choices.at("gradient_delay_cycles"));
    text += fmt::format("; gradient delays of ({:.2f}, {:.2f}, {:.2f}) cycles corrected", cycles.x, cycles.y, cycles.z);
  }
  return text;
}

/// What each scan's outputs are named after. A file's name can be a patient's.
std::vector<std::string> names_of(const Arguments& arguments) {
  const bool several = arguments.scans.size() > 1;
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const fs::path scan : arguments.scans) {
    const std::string anonymous = several ? fmt::format("anonymous_{}", names.size() + 1) : "anonymous";
    names.push_back(arguments.anonymize ? anonymous : scan == "-" ? "stdin" : scan.stem().string());
    if (!taken.insert(names.back()).second)
      throw Error("two scans are named {}, and so would their outputs be; run them apart", names.back());
  }
  return names;
}

fs::path fill_in(std::string pattern, const std::string& name) {
  for (auto at = pattern.find("{}"); at != std::string::npos; at = pattern.find("{}", at + name.size()))
    pattern.replace(at, 2, name);
  return pattern;
}

InputFiles inputs_for(InputFiles files, const fs::path& scan) {
  files.scan = scan;
  for (fs::path* side : {&files.trajectory, &files.coil_maps, &files.prior, &files.field_map, &files.noise})
    *side = fill_in(*side, scan.stem());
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
  const fs::path report = fill_in(arguments.report, name);
  fs::path output = fill_in(arguments.output, name);
  std::optional<FileRun> run;
  Outputs outputs(kept);
  std::optional<ImageFiles> images;
  open_together(world, arguments.inputs.all(), [&] {
    run.emplace(arguments, world.rank, world.size);
    if (world.rank > 0) return;
    if (output.empty()) output = fmt::format("{}_{}.nii.gz", name, run->job().pipeline.name);
    images.emplace(run->files_at(outputs, output));
    if (!report.empty()) outputs.reserve(report);
  });
  if (world.rank > 0) return solve_together(world, *run, {});
  {
    ProgressBar bar(run->job().pipeline.name, arguments.quiet);
    solve_together(world, *run,
                   {std::bind_front(&ImageFiles::set, &*images), std::bind_front(&ProgressBar::show, &bar)});
    run->journal().timed("write", [&] { images->write(); });
  }
  if (!report.empty()) write_file(outputs.stage(report), run->report(output));
  const std::vector<fs::path> written = outputs.commit();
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
  std::vector<fs::path> kept;
  attempt("", [&] {
    take_seat(*world, arguments);
    open_together(*world, {}, [&] { check_scans(arguments.scans); });
    names = names_of(arguments);
  });
  for (const std::string& scan : arguments.scans)
    std::ranges::copy(inputs_for(given.inputs, scan).all(), std::back_inserter(kept));
  arguments.placement.scans = std::ssize(names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    arguments.inputs = inputs_for(given.inputs, arguments.scans[i]);
    attempt(names.size() > 1 ? arguments.scans[i] + ": " : "",
            [&] { reconstruct_scan(*world, arguments, names[i], kept); });
  }
  if (failed && world->rank == 0) throw AlreadySaid{};
}

}  // namespace mrirecon
