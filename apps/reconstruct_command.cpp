#include "commands.hpp"
#include "console.hpp"

#include "io/images/image_files.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/report.hpp"
#include "io/tuning_cache.hpp"
#include "pipelines/reconstruct.hpp"

namespace mrirecon {
namespace {

/// Maps are taken voxel for voxel, so a file that says it lies elsewhere was most likely made for another scan.
void compare_places(const SuppliedMaps& maps, const ScanLayout& layout, Journal& journal) {
  const auto image = layout.volume();
  if (!maps.geometry || !image || maps.geometry->matrix != image->matrix) return;
  for (const Shape corner : {Shape{0, 0, 0}, {image->matrix.x, 0, 0}, {0, image->matrix.y, image->matrix.z - 1}}) {
    if (distance(maps.geometry->position_of(corner), image->position_of(corner)) > image->voxel_mm.x) {
      journal.warn("coil map geometry",
                   "the coil maps lie elsewhere in the patient than the scan, but are used voxel for voxel");
    }
  }
}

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

}  // namespace

void run_reconstruct(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  DeviceChoice device(arguments.placement, load_tuning(tuning_file()));
  Journal journal;
  const Inputs inputs = prepare_inputs(arguments, journal);
  Job job = journal.timed("open", [&] { return plan_job(*inputs.scan, arguments.options, inputs.side(), journal); });
  device.consider(job, *inputs.scan, journal);
  if (inputs.coil_maps) compare_places(*inputs.coil_maps, job.layout, journal);

  if (arguments.anonymize) anonymize(inputs.scan->header);

  // A file's name can be a patient's.
  const std::filesystem::path scan_name = arguments.anonymize            ? "anonymous"
                                          : arguments.inputs.scan == "-" ? "stdin"
                                                                         : arguments.inputs.scan;
  std::filesystem::path output = arguments.output;
  if (output.empty()) output = fmt::format("{}_{}.nii.gz", scan_name.stem().string(), job.pipeline.name);
  Outputs outputs(arguments.inputs.all());
  ImageFiles images(outputs, output, *inputs.scan, job.layout, job.series, journal);
  if (!arguments.report.empty()) outputs.reserve(arguments.report);
  {
    ProgressBar bar(job.pipeline.name, arguments.quiet);
    reconstruct(*inputs.scan, job, inputs.side(),
                [&]() -> Device& { return device.settle(job, *inputs.scan, journal); }, journal,
                {std::bind_front(&ImageFiles::set, &images), [&](double fraction) { bar.show(fraction); }});
    journal.timed("write", [&] { images.write(); });
  }
  for (const auto& forced : arguments.placement.variants) {
    if (device.get().choices().used.contains(forced.first)) continue;
    journal.warn(forced.first, fmt::format("--variant {}={} had no effect: the run does not use that primitive",
                                           forced.first, forced.second));
  }
  if (!arguments.report.empty()) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    write_file(outputs.stage(arguments.report),
               format_report(scan_name, arguments.anonymize ? output.filename() : output, device.get(), journal,
                             elapsed.count()));
  }
  print_outcome(journal, summary_of(job, device.get(), journal), outputs.commit(), arguments.quiet);
}

}  // namespace mrirecon
