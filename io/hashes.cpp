#include "io/hashes.hpp"

#include <fmt/core.h>

#include "io/files.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon {

__uint128_t stable_hash(std::string_view bytes) {
  constexpr __uint128_t prime = (__uint128_t{1} << 88U) + 0x13B;
  __uint128_t hash = __uint128_t{0x6C62272E07BB0142} << 64U | 0x62B821756295C58D;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * prime;
  return hash;
}

std::string hash_of_scan(ScanSource& scan) {
  Readouts imaging;
  for (Index i = 0; i < std::ssize(scan.index); ++i) {
    if (is_imaging(scan.index[i]) && !scan.index[i].is_compressed()) imaging.push_back(i);
  }
  std::string bytes = scan.header.xml + std::to_string(imaging.size());
  // Noise alone makes the samples of two scans differ, so part of each of a few readouts is enough.
  scan.read(spread_over(imaging, 32), [&](const Acquisition& readout) {
    const AcquisitionHeader& header = readout.header;
    bytes += bytes_of(readout.samples).substr(0, 4096);
    bytes += fmt::format("{} {} {} {} {}", header.time_stamp, header.measurement, header.position_mm.x,
                         header.position_mm.y, header.position_mm.z);
  });
  const __uint128_t hash = stable_hash(bytes);
  return fmt::format("{:016x}", static_cast<std::uint64_t>(hash ^ hash >> 64U));
}

}  // namespace mrirecon
