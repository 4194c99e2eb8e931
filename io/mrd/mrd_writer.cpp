#include "io/mrd/mrd_writer.hpp"

#include <ismrmrd/dataset.h>
#include <ismrmrd/meta.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <sstream>

#include "io/mrd/hdf5.hpp"
#include "io/mrd/xml_header.hpp"

namespace mrirecon {
namespace {

/// ISMRMRD's headers are packed, so their floats are not aligned.
template <class T>
void put(void* to, const Triple<T>& from) {
  const float values[] = {static_cast<float>(from.x), static_cast<float>(from.y), static_cast<float>(from.z)};
  std::memcpy(to, values, sizeof values);
}

template <class Fill>
void write_dataset(const std::filesystem::path& path, const std::string& xml, const Fill& fill) {
  const hdf5::Quiet quiet;
  ISMRMRD::ismrmrd_set_error_handler([](const char*, int, const char*, int, const char*) {});
  try {
    {
      ISMRMRD::Dataset dataset(path.c_str(), "dataset", true);
      dataset.writeHeader(xml);
      fill(dataset);
    }
    // Closing writes what is cached and reports nothing. Opening again compares the file's length with its own record.
    const hdf5::Id whole(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  } catch (const std::runtime_error&) {
    throw Error("{} could not be written whole; check the free space", path.filename().string());
  }
}

ISMRMRD::AcquisitionHeader convert(const AcquisitionHeader& from, std::uint32_t number) {
  ISMRMRD::AcquisitionHeader to;
  to.flags = from.flags;
  to.scan_counter = number;
  to.number_of_samples = from.samples;
  to.available_channels = to.active_channels = from.channels;
  to.discard_pre = from.discard_pre;
  to.discard_post = from.discard_post;
  to.center_sample = from.centre_sample;
  to.encoding_space_ref = from.encoding_space;
  to.trajectory_dimensions = from.trajectory_columns;
  to.sample_time_us = from.dwell_us;
  put(to.position, from.position_mm);
  put(to.read_dir, from.directions.x);
  put(to.phase_dir, from.directions.y);
  put(to.slice_dir, from.directions.z);
  const Counters& c = from.counters;
  to.idx = {c.line, c.partition, c.average, c.slice, c.contrast, c.phase, c.repetition, c.set, 0, {}};
  return to;
}

std::string meta_attributes(const Geometry& geometry) {
  ISMRMRD::MetaContainer meta;
  meta.set("DataRole", "Image");
  meta.set("Keep_image_geometry", 1L);
  for (int axis = 0; axis < 3; ++axis) {
    meta.append("ImageRowDir", geometry.directions.x[axis]);
    meta.append("ImageColumnDir", geometry.directions.y[axis]);
  }
  std::ostringstream text;
  ISMRMRD::serialize(meta, text);
  return text.str();
}

template <class Pixel>
void append_images(ISMRMRD::Dataset& dataset, const ImageSeries& series) {
  const ScanLayout& layout = series.layout();
  const Shape& matrix = layout.grid.image;
  ISMRMRD::Image<Pixel> image(matrix.x, matrix.y, matrix.z, 1);
  ISMRMRD::ImageHeader& head = image.getHead();
  head.image_type = series.is_complex() ? ISMRMRD::ISMRMRD_IMTYPE_COMPLEX : ISMRMRD::ISMRMRD_IMTYPE_MAGNITUDE;
  for (Index frame = 0; frame < std::ssize(layout.frames); ++frame) {
    for (Index slice = 0; slice < std::ssize(layout.slices); ++slice) {
      const Geometry& geometry = layout.slices[slice].geometry;
      const FrameKey& key = layout.frames[frame];
      for (int axis = 0; axis < 3; ++axis) {
        head.field_of_view[axis] = static_cast<float>(geometry.voxel_mm[axis] * static_cast<double>(matrix[axis]));
      }
      put(head.position, geometry.centre_mm);
      put(head.read_dir, geometry.directions.x);
      put(head.phase_dir, geometry.directions.y);
      put(head.slice_dir, geometry.directions.z);
      head.slice = layout.slices[slice].counter;
      head.contrast = key.contrast;
      head.phase = key.phase;
      head.repetition = key.repetition;
      head.set = key.set;
      ++head.image_index;
      image.setAttributeString(meta_attributes(geometry));
      std::ranges::copy(series.image(slice, frame), reinterpret_cast<float*>(image.getDataPtr()));
      dataset.appendImage("image_0", image);
    }
  }
}

}  // namespace

void write_mrd_scan(const std::filesystem::path& path, ScanSource& source) {
  const std::string& xml = source.header.xml;
  write_dataset(path, xml.empty() ? format_xml_header(source.header, source.index.front().channels) : xml,
                [&](ISMRMRD::Dataset& dataset) {
                  Readouts all(source.index.size());
                  std::iota(all.begin(), all.end(), 0);
                  std::uint32_t number = 0;
                  source.read(all, [&](const Acquisition& readout) {
                    ISMRMRD::Acquisition record;
                    record.setHead(convert(readout.header, number++));
                    std::ranges::copy(readout.trajectory, record.getTrajPtr());
                    std::ranges::copy(readout.samples, reinterpret_cast<Complex*>(record.getDataPtr()));
                    dataset.appendAcquisition(record);
                  });
                });
}

void write_mrd_images(const std::filesystem::path& path, const ImageSeries& series) {
  const ScanHeader& header = series.header();
  write_dataset(path, header.xml.empty() ? format_xml_header(header, series.layout().roles.channels) : header.xml,
                [&](ISMRMRD::Dataset& dataset) {
                  series.is_complex() ? append_images<std::complex<float>>(dataset, series)
                                      : append_images<float>(dataset, series);
                });
}

}  // namespace mrirecon
