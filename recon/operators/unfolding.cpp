#include "recon/operators/unfolding.hpp"

#include <algorithm>

#include "primitives/algebra/node.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/core/simd.hpp"
#include "recon/operators/fourier_operator.hpp"
#include "recon/operators/unfolding_bodies.hpp"

namespace mrirecon {
namespace {

Axes with_frames(const Axes& image, Index frames) { return frames > 0 ? image.with(axis::frame, frames) : image; }

template <int Lanes>
struct SitesInLanes {
  static simd::Complexes<Lanes> load(const Complex* from) { return simd::load_split<Lanes>(from); }
  static void store(Complex* to, const simd::Complexes<Lanes>& value) { simd::store_joined<Lanes>(to, value); }
};

/// As `for_each`. The bodies have loops of their own, so the compiler would not put their sites into vectors.
template <class Body>
void for_each_site(Device& device, const Shape& sites, Index channels, const Body& body) {
  if (!device.is_cpu()) return for_each(device, sites, channels, body);
#pragma omp parallel for if (voxels(sites) * channels > 8192)
  for (Index row = 0; row < channels * sites.y; ++row) {
    simd::dispatch([&]<int Lanes> {
      const Body own = body;
      const Index y = row % sites.y;
      const auto site = [&](Index x) { return Site{x, y, 0, row / sites.y, y * sites.x + x, row * sites.x + x}; };
      Index x = 0;
      for (; x + Lanes <= sites.x; x += Lanes) own(site(x), SitesInLanes<Lanes>{});
      for (; x + 4 <= sites.x; x += 4) own(site(x), SitesInLanes<4>{});
      for (; x < sites.x; ++x) own(site(x));
    });
  }
}

class LinesNode final : public OperatorNode {
 public:
  LinesNode(Device& on, const Axes& samples, std::shared_ptr<Uploaded<float>> weights, Index width)
      : OperatorNode(on, samples, samples), weights_(std::move(weights)), width_(width) {
    resources = {weights_};
  }

  void apply(const Application& a) const override {
    for_each(device, {width_, domain.extent(axis::sample) / width_, 1}, domain.extent(axis::coil),
             unfolding::WeighLines{weights_->data(), a.in, a.out});
  }

  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const override {
    if (along != axis::coil) return OperatorNode::part(along, first, count);
    return make_operator<LinesNode>(device, Axes{{axis::sample, domain.extent(axis::sample)}, {axis::coil, count}},
                                    weights_, width_);
  }

 private:
  std::shared_ptr<Uploaded<float>> weights_;
  Index width_;
};

}  // namespace

Folding Folding::of(const Aliases& aliases, const Shape& shape) {
  Folding made{shape.x, aliases.count()};
  std::vector<bool> is_taken(shape.y * shape.z);
  for (Index row = 0; row < std::ssize(is_taken); ++row) {
    if (is_taken[row]) continue;
    for (const Shape& shift : aliases.shifts) {
      const Index other = wrap(row % shape.y + shift.y, shape.y) + shape.y * wrap(row / shape.y + shift.z, shape.z);
      is_taken[other] = true;
      made.starts.push_back(static_cast<std::int32_t>(other * shape.x));
    }
  }
  const Index positions = std::ssize(aliases.phases) / (aliases.directions * made.members);
  const float share = static_cast<float>(aliases.slices) / static_cast<float>(made.members);
  made.coupling.resize(made.members * made.members * positions);
  for (Index row = 0; row < aliases.directions * positions; ++row) {
    const Complex* phases = aliases.phases.data() + row * made.members;
    for (Index pair = 0; pair < made.members * made.members; ++pair) {
      made.coupling[pair * positions + row % positions] +=
          times_conj(phases[pair / made.members], phases[pair % made.members]) * share;
    }
  }
  return made;
}

class Unfolding::Normal final : public OperatorNode {
 public:
  Normal(const std::shared_ptr<Unfolding>& owner, const Axes& axes)
      : OperatorNode(owner->device_, axes, axes), owner_(*owner) {
    resources = {owner};
  }

  void apply(const Application& a) const override {
    for_each_site(device, owner_.sites(), domain.elements() / owner_.image_.elements(),
                  unfolding::Fold{{owner_.starts_.data(), owner_.folding_.members, voxels(owner_.sites())},
                                  owner_.blocks_.data(),
                                  a.in,
                                  a.out});
  }

 private:
  Unfolding& owner_;
};

class Unfolding::Factors final : public Resource {
 public:
  Factors(const Unfolding& owner, DiagonalPenalty penalty) : owner_(owner), penalty_(std::move(penalty)) {}

  [[nodiscard]] Footprint footprint() const override { return held<Complex>(elements()) + work(4, elements()); }
  [[nodiscard]] unfolding::Groups groups() const {
    return {owner_.starts_.data(), owner_.folding_.members, voxels(owner_.sites())};
  }

  Buffer<Complex> values;

 private:
  [[nodiscard]] Index elements() const { return std::ssize(penalty_.by_frame) * groups().entries() * groups().sites; }

  void build() override {
    values = Buffer<Complex>(owner_.device_, elements());
    for_each(owner_.device_, owner_.sites(), std::ssize(penalty_.by_frame),
             unfolding::Factorise{groups(), owner_.blocks_.data(), penalty_.by_voxel, penalty_.weight,
                                  to_device(owner_.device_, penalty_.by_frame).data(), values.data()});
  }

  const Unfolding& owner_;
  DiagonalPenalty penalty_;
};

class Unfolding::Inverse final : public OperatorNode {
 public:
  Inverse(const std::shared_ptr<Unfolding>& owner, const DiagonalPenalty& penalty, const Axes& axes)
      : OperatorNode(owner->device_, axes, axes),
        sites_(owner->sites()),
        frames_(std::ssize(penalty.by_frame)),
        factors_(std::make_shared<Factors>(*owner, penalty)) {
    resources = {owner, factors_};
  }

  void apply(const Application& a) const override {
    const Complex* values = factors_->values.data();
    a.side == Side::forward
        ? for_each_site(device, sites_, frames_, unfolding::Substitute<true>{factors_->groups(), values, a.in, a.out})
        : for_each_site(device, sites_, frames_, unfolding::Substitute<false>{factors_->groups(), values, a.in, a.out});
  }

 private:
  Shape sites_;
  Index frames_;
  std::shared_ptr<Factors> factors_;
};

Unfolding::Unfolding(Device& device, Folding folding, Axes image, const Complex* maps, Index channels)
    : device_(device), folding_(std::move(folding)), image_(std::move(image)), maps_(maps), channels_(channels) {}

Shape Unfolding::sites() const { return {folding_.width, image_.elements() / folding_.width / folding_.members, 1}; }

Footprint Unfolding::footprint() const {
  const Index elements = unfolding::entry_of(folding_.members, 0) * voxels(sites());
  return held<std::int32_t>(image_.elements() / folding_.width) + held<Complex>(elements) +
         held<Complex>(unfolding::entry_of(folding_.members, 0) * folding_.width).released() +
         work(1, channels_ * elements);
}

void Unfolding::build() {
  std::vector<std::int32_t> places;
  std::vector<Complex> factors;
  const Index positions = std::ssize(folding_.coupling) / (folding_.members * folding_.members);
  for (std::int32_t row = 0; row < folding_.members; ++row) {
    for (std::int32_t column = 0; column <= row; ++column) {
      places.insert(places.end(), {row, column});
      const Complex* own = folding_.coupling.data() + (row * folding_.members + column) * positions;
      for (Index x = 0; x < folding_.width; ++x) factors.push_back(own[x % positions]);
    }
  }
  const Index entries = unfolding::entry_of(folding_.members, 0);
  starts_ = to_device(device_, folding_.starts);
  blocks_ = Buffer<Complex>(device_, entries * voxels(sites()));
  blocks_.zero();
  const Buffer<std::int32_t> device_places = to_device(device_, places);
  const Buffer<Complex> device_factors = to_device(device_, factors);
  // A CPU's cache holds the rows of a few channels only.
  const Index at_once = device_.is_cpu() ? 4 : channels_;
  for (Index first = 0; first < channels_; first += at_once) {
    for_each_site(device_, sites(), entries,
                  unfolding::AddProducts{{starts_.data(), folding_.members, voxels(sites())},
                                         device_places.data(),
                                         device_factors.data(),
                                         folding_.width,
                                         maps_ + first * image_.elements(),
                                         std::min(at_once, channels_ - first),
                                         blocks_.data()});
  }
}

LinearOperator Unfolding::normal(Index frames) {
  return make_operator<Normal>(shared_from_this(), with_frames(image_, frames));
}

LinearOperator Unfolding::inverse_factor(const DiagonalPenalty& penalty, Index frames) {
  return make_operator<Inverse>(shared_from_this(), penalty, with_frames(image_, frames));
}

LinearOperator lattice_lines(Device& device, const Sampling& sampling, const Aliases& aliases, Index channels) {
  std::vector<float> weights(aliases.is_on_lattice.begin(), aliases.is_on_lattice.end());
  weights.resize(sampling.size() / sampling.shape.x);
  return make_operator<LinesNode>(device, Axes{{axis::sample, sampling.size()}, {axis::coil, channels}},
                                  std::make_shared<Uploaded<float>>(device, std::move(weights)), sampling.shape.x);
}

}  // namespace mrirecon
