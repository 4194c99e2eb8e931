#include "engine/driver.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/assembly/assembler.hpp"

namespace mrirecon {
namespace {

void deliver(const Batch& batch, const Job& job, Index series, Images solved, const Sink& sink) {
  const Shape& matrix = job.layout.grid.image;
  std::vector<Complex>& images = solved.values;
  if (batch.shape != matrix) images = resize_about_centre(images, batch.shape, matrix);
  for_each(*open_cpu(), std::ssize(images), 1, vector::Scale{images.data(), solved.scale});
  if (!all_finite(images)) {
    throw Error("an image of slice {} came out not finite; check the scale of the samples and coil maps", batch.slice);
  }
  const std::vector<FrameKey>& frames = job.series[series].frames;
  for (Index i = 0; i < std::ssize(images) / voxels(matrix); ++i) {
    const FrameKey key = job.pipeline.maps != nullptr ? batch.keys[i].but_contrast() : batch.keys[i];
    sink.on_image(series, batch.slice, std::ranges::lower_bound(frames, key) - frames.begin(),
                  std::span(images).subspan(i * voxels(matrix), voxels(matrix)));
  }
}

}  // namespace

void reconstruct(ScanSource& source, const Job& job, const SideInputs& inputs,
                 const std::function<Device&()>& open_device, Journal& journal, const Sink& sink,
                 std::optional<FourierPlanner>* kept_plans) {
  std::size_t done = 0;
  double reached = 0;
  const auto report = [&](double fraction) {
    reached = std::max(reached, (static_cast<double>(done) + fraction) / static_cast<double>(job.batches.size()));
    if (sink.on_progress) sink.on_progress(reached);
  };
  report(0);
  Assembler assembler =
      journal.timed("read", [&] { return Assembler(source, job.layout, inputs, job.options, journal); });
  const auto read_next = [&] {
    return journal.timed("read", [&] { return assembler.assemble(job.batches[done], job.needs_calibration()); });
  };
  std::optional<Batch> batch = read_next();
  Context context{*journal.timed("open_device", [&] { return &open_device(); }), job.options, journal};
  context.on_progress = report;
  context.iterative = job.pipeline.iterative;
  context.spare_bytes = job.spare_bytes;
  if (kept_plans != nullptr && *kept_plans) context.planner.inherit(**kept_plans);
  if (batch->frames.size() != job.batches.front().images.size()) batch.reset();
  while (done < job.batches.size()) {
    if (!batch) batch = read_next();
    std::vector<Images> made = job.pipeline.run(*batch, context);
    for (Index series = 0; series < std::ssize(made); ++series) {
      journal.timed("deliver", [&] { deliver(*batch, job, series, std::move(made[series]), sink); });
    }
    batch.reset();
    ++done;
    report(0);
  }
  if (kept_plans != nullptr) kept_plans->emplace(std::move(context.planner));
}

}  // namespace mrirecon
