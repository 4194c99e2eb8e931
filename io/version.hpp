#pragma once

namespace mrirecon {

const char* version();

}  // namespace mrirecon
