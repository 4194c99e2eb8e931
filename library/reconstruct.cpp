#include "mrirecon/reconstruct.hpp"

#include "file_results.hpp"

namespace mrirecon::v1 {
namespace {

MakeImages by_solving(FileRun& run, const Call& call, const Progress& progress) {
  return [&](const Sink& sink) {
    run.solve({sink.on_image, [&](double fraction) { call.report(progress, fraction); }});
  };
}

}  // namespace

Result reconstruct(const std::filesystem::path& scan, const Options& options, const Progress& progress) {
  return Call::run(true, [&](const Call& call) {
    FileRun run(settings_for(scan, options, call, "auto"));
    return images_in_memory(run, run.job(), by_solving(run, call, progress));
  });
}

Result reconstruct_to_file(const std::filesystem::path& scan, const std::filesystem::path& output,
                           const Options& options, const Progress& progress) {
  return Call::run(true, [&](const Call& call) {
    const RunSettings settings = settings_for(scan, options, call, "auto");
    FileRun run(settings);
    return images_in_files(run, run.job(), settings, output, by_solving(run, call, progress),
                           [&] { call.report(progress, 1); });
  });
}

}  // namespace mrirecon::v1
