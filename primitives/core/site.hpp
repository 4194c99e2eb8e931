#pragma once

#include "primitives/core/shape.hpp"

namespace mrirecon {

class Device;

/// One element of a stack of volumes, as `for_each` hands it to a body.
struct Site {
  Index x;
  Index y;
  Index z;
  Index channel;
  /// The flat index within the volume.
  Index voxel;
  /// The flat index within the whole stack.
  Index element;
};

/// How the CUDA module runs a body.
template <class Body>
using Launcher = void (*)(Device&, const Shape&, Index channels, const Body&);

}  // namespace mrirecon
