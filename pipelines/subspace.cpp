#include "recon/imaging/subspace.hpp"

#include <sstream>

#include "pipelines/pipeline.hpp"

namespace mrirecon {
namespace {

constexpr OwnOption frames_option{
    "frames", "The frames of a subspace to write, as N,N... from 0 (default: all up to 64, else 16)",
    OwnOption::Kind::text};

std::vector<std::uint16_t> frames_wanted(const Options& options, Index frames) {
  const std::optional<std::string> text = frames_option.in<std::string>(options);
  if (!text) return spread_contrasts(frames, frames <= 64 ? frames : 16);
  std::set<std::uint16_t> wanted;
  std::istringstream words(*text + ",");
  for (std::string word; std::getline(words, word, ',');) {
    const double number = parse_number(word).value_or(-1);
    if (number < 0 || number >= static_cast<double>(frames) || number != std::floor(number))
      throw Error("--frames must be whole numbers from 0 to {}, with commas between", frames - 1);
    wanted.insert(static_cast<std::uint16_t>(number));
  }
  return {wanted.begin(), wanted.end()};
}

/// Each image of the scan with each of these as its contrast.
std::vector<FrameKey> with_contrasts(const ScanLayout& layout, std::span<const std::uint16_t> contrasts) {
  std::set<FrameKey> keys;
  for (const FrameKey& key : layout.frames) {
    for (const std::uint16_t contrast : contrasts) keys.insert({key.set, key.repetition, key.phase, contrast});
  }
  return {keys.begin(), keys.end()};
}

Method in_basis(const Request& request) {
  if (!request.inputs.basis) throw Error("the subspace pipeline needs --basis");
  const Curves& basis = *request.inputs.basis;
  const Subspace space(request, basis, "l2");
  // A shuffled scan may happen to miss the last few.
  if (9 * basis.frames > 10 * count_contrasts(request.layout)) {
    throw Error("the basis has {} frames, and the scan only {} contrasts", basis.frames,
                count_contrasts(request.layout));
  }
  if (basis.frames != count_contrasts(request.layout)) {
    request.journal.warn("basis",
                         fmt::format("the basis has {} frames and the scan {} contrasts, so the last are extrapolated",
                                     basis.frames, count_contrasts(request.layout)));
  }
  const std::vector<std::uint16_t> frames = frames_wanted(request.options, basis.frames);
  const std::vector<std::uint16_t> numbers = spread_contrasts(basis.count(), basis.count());

  const auto plan = [=](const Task& task) {
    const Imaging imaging = space.plan(task);
    const Index size = task.batch.frame_voxels();
    const auto run = [=, &batch = task.batch, &context = task.context] {
      const Buffer<Complex> solved = imaging.run(batch.frames, context);
      return context.timed("frames", [&] {
        Images shown{large_vector<Complex>(std::ssize(frames) * size), batch.image_scale, frames};
        for (std::size_t f = 0; f < frames.size(); ++f) {
          context.device.copy(shown.values.data() + f * size,
                              space.frames(context.device, solved, {&frames[f], 1}).data(), size * sizeof(Complex));
        }
        std::vector<Images> made;
        made.push_back(std::move(shown));
        made.push_back({space.given_coefficients(context.device, solved).to_host(), batch.image_scale, numbers});
        return made;
      });
    };
    const Footprint writing = held<Complex>(std::ssize(numbers) * size).released() +
                              on_host<Complex>(2 * std::ssize(frames) * size + std::ssize(numbers) * size);
    return Work{[=] { return imaging.footprint() + writing; }, run};
  };
  const Values values = request.options.keep_phase ? Values::complex : Values::magnitude;
  Needs needs = space.needs;
  needs.options.insert("basis");
  return {needs,
          {{"", request.pipeline, values, "", with_contrasts(request.layout, frames)},
           {"coefficients", "subspace coefficients", values, "", with_contrasts(request.layout, numbers), true}},
          plan};
}

}  // namespace

Pipeline subspace_pipeline() {
  return {.name = "subspace",
          .summary = "All contrasts together, as frames that lie in the span of --basis",
          .method = in_basis,
          .options = {frames_option},
          .fits = ContrastKind::any};
}

}  // namespace mrirecon
