#pragma once

// The whole library. It never prints or exits, and leaves the caller's threads, signals, locale and current GPU as it
// found them. Separate objects may be used on separate threads.

#include "mrirecon/algebra.hpp"
#include "mrirecon/operators.hpp"
#include "mrirecon/reconstruct.hpp"
#include "mrirecon/reconstructor.hpp"
#include "mrirecon/scan.hpp"
