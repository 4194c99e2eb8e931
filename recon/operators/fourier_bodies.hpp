#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::encoding {

/// Over the image: between its layout, centred on floor(N / 2), and FFT order.
template <bool ToFftOrder>
struct Recentre {
  Shape shape;
  const Complex* from;
  Complex* to;

  MRIRECON_HD void operator()(const Site& site) const {
    const Index shifted = site.element - site.voxel +
                          flat_index(shape, wrap(site.x - shape.x / 2, shape.x), wrap(site.y - shape.y / 2, shape.y),
                                     wrap(site.z - shape.z / 2, shape.z));
    to[ToFftOrder ? shifted : site.element] = from[ToFftOrder ? site.element : shifted];
  }
};

/// Over (x, line): between the acquired lines and the whole grid.
template <bool ToGrid>
struct CopyLines {
  Shape shape;
  const std::int32_t* lines;
  const Complex* from;
  Complex* to;

  MRIRECON_HD void operator()(const Site& site) const {
    const std::int32_t line = lines[site.y];
    const Index cell = site.channel * voxels(shape) + line * shape.x + site.x;
    to[ToGrid ? cell : site.element] = from[ToGrid ? site.element : cell];
  }
};

/// As CopyLines to the grid, for lines that may be listed several times in a row. Their samples add up.
struct AddLines {
  CopyLines<true> each;
  Index count;

  MRIRECON_HD void operator()(const Site& site) const {
    const std::int32_t line = each.lines[site.y];
    if (site.y > 0 && each.lines[site.y - 1] == line) return;
    Complex sum{0, 0};
    for (Index more = 0; site.y + more < count && each.lines[site.y + more] == line; ++more)
      sum += each.from[site.element + more * each.shape.x];
    each.to[site.channel * voxels(each.shape) + line * each.shape.x + site.x] = sum;
  }
};

struct RootOf {
  const float* values;
  float* roots;

  MRIRECON_HD void operator()(const Site& site) const { roots[site.x] = sqrtf(values[site.x]); }
};

/// Over each channel's image: its map times the image x, or that added to what is there.
template <bool Add>
struct ApplyMaps {
  const Complex* maps;
  const Complex* x;
  Complex* images;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex product = maps[site.element] * x[site.voxel];
    images[site.element] = Add ? images[site.element] + product : product;
  }
};

/// Over the samples: one step of Pipe and Menon's iteration, w <- w / (w * window).
struct DivideByDensity {
  Complex* weights;
  const Complex* density;
  float scale;

  MRIRECON_HD void operator()(const Site& site) const { weights[site.x].re *= scale / density[site.x].re; }
};

/// Over the samples: the weights, with the phase that moves the point-spread function by `shift` voxels.
struct ShiftedWeights {
  const KPoint* points;
  const float* weights;
  Shape shift;
  Complex* samples;

  MRIRECON_HD void operator()(const Site& site) const {
    double turns = 0;
    for (int axis = 0; axis < 3; ++axis) turns += static_cast<double>(shift[axis]) * points[site.x][axis];
    samples[site.x] = phasor(turns) * weights[site.x];
  }
};

/// Over the image: a block of the point-spread function, from offset `first` on, into the padded grid in FFT order.
/// Only the real part of its transform is used, so offsets beyond 0 along `mirrored_axis` count twice, for their
/// mirror images.
struct PlaceSpread {
  const Complex* block;
  Shape first;
  Shape shape;
  Shape grid;
  int mirrored_axis;
  Complex* spread;

  MRIRECON_HD void operator()(const Site& site) const {
    const Shape offset{first.x + site.x, first.y + site.y, first.z + site.z};
    if (offset.x == -shape.x || offset.y == -shape.y) return;
    spread[flat_index(grid, wrap(offset.x, grid.x), wrap(offset.y, grid.y), offset.z)] =
        block[site.voxel] * (offset[mirrored_axis] > 0 ? 2.0F : 1.0F);
  }
};

/// Where the samples of a stack lie in an array [partition][place in the plane]. The bodies run over the samples.
struct PartitionOrder {
  const std::int32_t* places;
  std::int32_t plane_size;
  /// [partition]: moves the origin along z from the first plane to the centre.
  const Complex* phases;
};

template <bool Into>
struct SortByPartition {
  PartitionOrder order;
  const Complex* in;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const {
    const std::int32_t place = order.places[site.x];
    const Complex phase = order.phases[place / order.plane_size];
    if constexpr (Into) {
      out[place] = times_conj(in[site.x], phase);
    } else {
      out[site.x] = in[place] * phase;
    }
  }
};

struct TakeFirstPartition {
  PartitionOrder order;
  const float* in;
  float* out;

  MRIRECON_HD void operator()(const Site& site) const {
    if (order.places[site.x] < order.plane_size) out[order.places[site.x]] = in[site.x];
  }
};

struct RepeatInPartitions {
  PartitionOrder order;
  const float* in;
  float gain;
  float* out;

  MRIRECON_HD void operator()(const Site& site) const {
    out[site.x] = gain * in[order.places[site.x] % order.plane_size];
  }
};

}  // namespace mrirecon::encoding
