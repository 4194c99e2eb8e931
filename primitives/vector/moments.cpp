#include "primitives/vector/moments.hpp"

#include "primitives/core/for_each.hpp"

namespace mrirecon {

MomentLog::MomentLog(Device& device, Index size, Index batch, Index capacity)
    : device_(device), size_(size), batch_(batch), sites_(sites_for(size)), parts_(device, capacity * batch * sites_) {}

Footprint MomentLog::footprint(Index size, Index batch, Index capacity) {
  return held<vector::Moments>(capacity * batch * sites_for(size));
}

void MomentLog::add(const Complex* values) {
  const Index count = ceil_div(size_, sites_);
  // A CPU thread wants consecutive elements; consecutive GPU threads do.
  const bool cpu = device_.is_cpu();
  for_each(device_, sites_, batch_,
           vector::PartialMoments{values, size_, cpu ? count : 1, cpu ? 1 : sites_, count,
                                  parts_.data() + added_++ * batch_ * sites_});
}

std::vector<vector::Moments> MomentLog::take() {
  std::vector<vector::Moments> parts(added_ * batch_ * sites_);
  device_.copy(parts.data(), parts_.data(), parts.size() * sizeof(vector::Moments));
  std::vector<vector::Moments> sums(added_ * batch_);
  for (Index i = 0; i < std::ssize(parts); ++i) {
    sums[i / sites_].second += parts[i].second;
    sums[i / sites_].fourth += parts[i].fourth;
  }
  added_ = 0;
  return sums;
}

}  // namespace mrirecon
