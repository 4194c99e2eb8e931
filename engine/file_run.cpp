#include "engine/file_run.hpp"

#include "engine/field_scan.hpp"
#include "io/anonymize.hpp"
#include "io/hashes.hpp"
#include "io/images/placed_image.hpp"
#include "io/images/sidecar.hpp"
#include "io/tuning_cache.hpp"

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

/// Images are matched by their positions, which count from the isocentre and so do not follow the table.
void refuse_table_move(const ScanHeader& scan, const std::optional<Vector>& table_mm, const char* option) {
  const double moved_mm = table_mm ? distance(*table_mm, scan.table_offset_mm) : 0;
  if (moved_mm > 0.5) {
    throw Error(
        "the table moved by {:.0f} mm between the scan and that of {}, so their positions do not match; register "
        "the image to the scan first",
        moved_mm, option);
  }
}

}  // namespace

void prepare_side_inputs(const ScanHeader& scan, Inputs& inputs, const InputFiles& files, Options& options,
                         Journal& journal) {
  if (inputs.prior) refuse_table_move(scan, table_offset_of(files.prior), "--prior");
  if (inputs.field_map) refuse_table_move(scan, table_offset_of(files.field_map), "--field-map");
  if (!inputs.field_scan) return;
  refuse_table_move(scan, inputs.field_scan->header.table_offset_mm, "--field-map");
  if (options.field_units > FieldUnits::hertz)
    throw Error("--field-units is for an image; a map estimated from a scan is in Hz");
  const Pipeline* pipeline = find_pipeline(options.pipeline);
  if (!options.reading.echo_times_ms.empty() && pipeline != nullptr && pipeline->fits == ContrastKind::echo) {
    throw Error("--te could be for the scan or for that of --field-map; make the map first, with --pipeline fieldmap");
  }
  // Such scans are small, and a GPU is still starting.
  const auto volumes =
      journal.timed("field_map", [&] { return estimate_field_map(*open_cpu(), *inputs.field_scan, options, journal); });
  inputs.field_map = place_volumes(volumes, files.field_map.string(), ImageUse::field_map, true);
  inputs.field_units = FieldUnits::hertz;
}

Inputs prepare_inputs(const InputFiles& files, Options& options, Journal& journal) {
  Inputs inputs = journal.timed("open", [&] { return open_inputs(files); });
  prepare_side_inputs(inputs.scan->header, inputs, files, options, journal);
  return inputs;
}

FileRun::FileRun(RunSettings settings, Index part, Index parts, ChannelShare* share)
    : settings_(std::move(settings)),
      device_(settings_.placement, load_tuning(tuning_file())),
      inputs_(prepare_inputs(settings_.inputs, settings_.options, journal_)) {
  job_ = journal_.timed("open", [&] { return plan_job(*inputs_.scan, settings_.options, inputs_.side(), journal_); });
  if (share != nullptr && job_.method.needs.shares_channels && std::ssize(job_.batches) < parts) {
    job_.calibration.share = share;
    // All must cut the batches alike, whatever memory each has.
    if (!couples(job_.method.needs.grouping)) job_.batches = split_batches(job_.batches, 1);
  } else {
    job_.batches = share_of(job_.batches, part, parts, job_.pipeline->is_real_time);
  }
  if (!job_.batches.empty()) device_.consider(job_, journal_);
  if (inputs_.coil_maps) compare_places(*inputs_.coil_maps, job_.layout, journal_);
  inputs_.scan->scan_hash = hash_of_scan(*inputs_.scan);
  if (settings_.anonymize) anonymize(*inputs_.scan);
}

void FileRun::keep_exhibits() {
  if (!job_.batches.empty()) job_.exhibited_slice = job_.batches[job_.batches.size() / 2].slice;
}

void FileRun::solve(const Sink& sink) {
  if (job_.batches.empty()) return;
  reconstruct(
      *inputs_.scan, job_, inputs_.side(), [&] { return device_.settle(job_, journal_); }, journal_, sink);
  for (const auto& forced : settings_.placement.variants) {
    if (device().choices().used.contains(forced.first)) continue;
    journal_.warn(forced.first, fmt::format("--variant {}={} had no effect: the run does not use that primitive",
                                            forced.first, forced.second));
  }
}

ImageFiles FileRun::files_at(Outputs& outputs, const std::filesystem::path& path) {
  return {outputs, path, scan(), job_.layout, job_.series(), journal_};
}

RunRecord FileRun::record(const std::filesystem::path& output) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  // A file's name can be a patient's.
  if (settings_.anonymize) return {"anonymous", output.filename(), device(), journal_, elapsed.count()};
  const std::filesystem::path& name = settings_.inputs.scan;
  return {name == "-" ? "stdin" : name, output, device(), journal_, elapsed.count()};
}

}  // namespace mrirecon
