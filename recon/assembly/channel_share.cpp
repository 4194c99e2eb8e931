#include "recon/assembly/channel_share.hpp"

#include "recon/assembly/channels.hpp"

namespace mrirecon {

void keep_own_channels(Device& host, const ChannelShare& share, Frame& frame) {
  for (Frame& average : frame.averages) keep_own_channels(host, share, average);
  frame.whole = {frame.channels, power_over_channels(frame), estimate_noise_variance(frame)};
  const ChannelShare::Range own = share.of(frame.channels);
  const std::span<const Complex> kept(frame.samples.data() + own.first * frame.size(), own.count * frame.size());
  frame.samples = Buffer<Complex>(host, kept);
  frame.channels = own.count;
}

}  // namespace mrirecon
