#include "recon/scan/census.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

/// Whether `all` slices could have been excited in this many groups.
bool could_be_groups(Index groups, Index all) {
  constexpr Index highest_factor = 12;
  return groups > 0 && groups < all && all % groups == 0 && all / groups <= highest_factor;
}

}  // namespace

void Census::add(const ScanSource& source, const ScanLayout& layout) {
  promised_ = source.header.encodings[layout.roles.encoding_space].limits;
  is_cartesian_ = layout.cartesian;
  is_multiband_ = layout.roles.multiband > 1;
  is_gated_ = source.header.user_number("RetroGatedImages") > 1;
  is_epi_ = layout.epi || layout.is_stored_echo_train;
  is_placed_ = is_placed_ || !layout.cartesian || layout.grid.encoded.y <= 1;
  for (const Index i : layout.roles.imaging) {
    const std::pair<Index, Index> line{source.index[i].counters.line, source.index[i].counters.partition};
    if (!first_line_) first_line_ = line;
    is_placed_ = is_placed_ || line != first_line_;
    has_ended_ = has_ended_ || source.index[i].has_any(Flag::last_in_measurement);
    for (const auto counter : {&Counters::line, &Counters::partition, &Counters::average, &Counters::contrast,
                               &Counters::phase, &Counters::repetition, &Counters::set})
      highest_.*counter = std::max(highest_.*counter, source.index[i].counters.*counter);
  }
  for (const Slice& slice : layout.slices) {
    SliceCount& count = slices_[slice.counter];
    const auto& first = *slice.images.begin();
    if (count.repetitions == 0 || first.first <= count.first_image) {
      const std::uint16_t average = source.index[first.second.front()].counters.average;
      count.first_image = first.first;
      count.first_readouts =
          std::ranges::count(first.second, average, [&](Index i) { return source.index[i].counters.average; });
    }
    for (const auto& image : slice.images) {
      const std::size_t repetition = image.first.repetition;
      count.is_seen.resize(std::max(count.is_seen.size(), repetition + 1));
      count.repetitions += count.is_seen[repetition] ? 0 : 1;
      count.is_seen[repetition] = true;
    }
  }
}

void Census::refuse_multiband(bool is_complete) const {
  const Index seen = std::ssize(slices_);
  if (is_multiband_) return;
  if (!is_epi_ && !(has_ended_ && is_cartesian_ && seen > 1)) return;
  Index fewest_readouts = std::numeric_limits<Index>::max();
  Index fewest_repetitions = fewest_readouts;
  for (const auto& slice : slices_) {
    fewest_readouts = std::min(fewest_readouts, slice.second.first_readouts);
    fewest_repetitions = std::min(fewest_repetitions, slice.second.repetitions);
  }
  constexpr const char* remedy =
      "as in a simultaneous multi-slice (multiband) scan that states no factor; give it with --multiband, or "
      "--multiband 1 if each slice was excited alone";
  if ((is_complete || (seen > 1 && fewest_repetitions > 1)) && could_be_groups(seen, promised_.slices))
    throw Error("the scan has {} of the header's {} slices, {}", seen, promised_.slices, remedy);

  // References that are not flagged give every slice one image, and only a slice of each group goes on.
  const Index going_on = std::ranges::count_if(slices_, [&](const auto& slice) {
    const Index more = slice.second.repetitions - fewest_repetitions;
    return (slice.second.first_readouts == 2 * fewest_readouts && (is_complete || more > 0)) ||
           (is_complete && more > (has_ended_ ? 0 : 1));
  });
  if (is_epi_ && could_be_groups(going_on, seen))
    throw Error("only {} of the scan's {} slices are acquired again and again, {}", going_on, seen, remedy);
}

void Census::refuse_unplaced_readouts() const {
  if (!first_line_ || is_placed_) return;
  throw Error(
      "the readouts have no trajectory and all count as one line, so nothing places them in k-space; if Pulseq made "
      "the scan, give its .seq file with --sequence");
}

void Census::warn_of_missing(Journal& journal) const {
  const auto compare = [&](const char* what, Index seen, Index promised) {
    if (seen >= promised || slices_.empty()) return;
    journal.warn(fmt::format("missing {}", what),
                 fmt::format("the scan has {} of the {} {} that its header states; the rest are missing, as when a "
                             "scan is aborted",
                             seen, promised, what));
  };
  compare("slices", std::ssize(slices_), promised_.slices);
  compare("repetitions", highest_.repetition + 1, promised_.repetition.value_or(0) + 1);
  compare("contrasts", highest_.contrast + 1, promised_.contrast + 1);
  compare("sets", highest_.set + 1, promised_.set + 1);
  // Where the scanner has finished, those below fall short by design, as with partial Fourier or a quick heart.
  if (!has_ended_) {
    compare("averages", highest_.average + 1, promised_.average + 1);
    if (!is_gated_) compare("phases", highest_.phase + 1, promised_.phase + 1);
    // An accelerated scan need not end on the last line.
    const auto compare_roughly = [&](const char* what, Index seen, Index promised) {
      if (is_cartesian_ && seen > 1 && 10 * (seen + 1) < 9 * promised) compare(what, seen, promised);
    };
    compare_roughly("lines", highest_.line + 1, promised_.line + 1);
    compare_roughly("partitions", highest_.partition + 1, promised_.partition + 1);
  }
  if (!is_cartesian_ && !is_epi_ && highest_.line > 0)
    compare("spokes or interleaves", highest_.line + 1, promised_.line + 1);

  Index most = 0;
  for (const auto& slice : slices_) most = std::max(most, slice.second.first_readouts);
  for (const auto& slice : slices_) {
    if (10 * (slice.second.first_readouts + 1) >= 9 * most) continue;
    journal.warn("short slice", fmt::format("slice {} has {} readouts where another has {}; the rest are missing, as "
                                            "when a scan is aborted, so its image may be wrong",
                                            slice.first, slice.second.first_readouts, most));
  }
}

}  // namespace mrirecon
