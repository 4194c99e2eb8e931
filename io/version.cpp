#include "io/version.hpp"

namespace mrirecon {

const char* version() { return MRIRECON_VERSION; }

}  // namespace mrirecon
