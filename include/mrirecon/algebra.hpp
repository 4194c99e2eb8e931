#pragma once

#include "mrirecon/operators.hpp"

// Operators made from others. The parts must be on one device, and the result shares their plans. Its normal form keeps
// whatever fast form they have: that of an `encoding` without maps after `coil_maps` is as fused as one with them.
//
// Weights belong to an operator's results. A product has those of its left factor, a multiple and a stack keep theirs,
// and operators with weights cannot be added.
namespace mrirecon::v1 {

/// `left` after `right`. If `right` gives several of the operands that `left` takes, `left` acts on each.
MRIRECON_API Operator operator*(const Operator& left, const Operator& right);
MRIRECON_API Operator operator*(Complex factor, const Operator& map);
MRIRECON_API Operator operator+(const Operator& a, const Operator& b);
MRIRECON_API Operator operator-(const Operator& a, const Operator& b);

/// The operators whose forward maps are `map.adjoint` and `map.normal`.
MRIRECON_API Operator adjoint(const Operator& map);
MRIRECON_API Operator normal(const Operator& map);

/// Operators with one input, whose results follow one another.
MRIRECON_API Operator stack(const std::vector<Operator>& rows);

// The shapes of the next three may have any number of axes.

MRIRECON_API Operator identity(const Shape& shape, const Options& options = {});

/// Multiplies each element by its own factor.
MRIRECON_API Operator diagonal(const Shape& shape, std::span<const Complex> factors, const Options& options = {});

/// The caller's own linear map, and its adjoint. They are called on the calling thread.
MRIRECON_API Operator function_operator(const Shape& input, const Shape& output, Function forward, Function adjoint,
                                        Memory memory = Memory::device, const Options& options = {});

/// From an image to that image times each map, [coil][voxel].
MRIRECON_API Operator coil_maps(const Shape& image, std::span<const Complex> maps, const Options& options = {});

}  // namespace mrirecon::v1
