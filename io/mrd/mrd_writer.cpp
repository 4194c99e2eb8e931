#include "io/mrd/mrd_writer.hpp"

#include <ismrmrd/dataset.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "io/mrd/hdf5.hpp"
#include "io/mrd/message_writer.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/output_file.hpp"

namespace mrirecon {
namespace {

/// libismrmrd keeps its errors in one list for the process.
std::mutex dataset_mutex;

template <class Fill>
void write_dataset(const std::filesystem::path& path, const std::string& xml, const Fill& fill) {
  const std::lock_guard lock(dataset_mutex);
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

template <class Visit>
void for_each_readout(ScanSource& source, const Visit& visit) {
  Readouts all(source.index.size());
  std::iota(all.begin(), all.end(), 0);
  std::uint32_t number = 0;
  source.read(all, [&](const Acquisition& readout) { visit(readout, number++); });
}

/// Calls `visit(header, attributes, values)`.
template <class Visit>
void for_each_image(const ImageSeries& series, const Visit& visit) {
  std::uint16_t number = 0;
  for (Index frame = 0; frame < series.frames(); ++frame) {
    for (Index slice = 0; slice < series.slices(); ++slice) {
      const ImageLabel label = series.label(slice, frame);
      wire::Image header = wire::pack(label, series.info().values);
      header.image_index = ++number;
      visit(header, image_attributes(series.info(), label), series.image(slice, frame));
    }
  }
}

template <class Pixel>
void append_images(ISMRMRD::Dataset& dataset, const ImageSeries& series) {
  for_each_image(series, [&](const wire::Image& header, const std::string& attributes, std::span<const float> values) {
    ISMRMRD::Image<Pixel> image(header.matrix_size[0], header.matrix_size[1], header.matrix_size[2], 1);
    static_cast<wire::Image&>(image.getHead()) = header;
    image.setAttributeString(attributes);
    std::ranges::copy(values, reinterpret_cast<float*>(image.getDataPtr()));
    dataset.appendImage("image_0", image);
  });
}

template <class Fill>
void write_stream(const std::filesystem::path& path, const std::string& xml, const Fill& fill) {
  OutputFile file(path);
  file.write(text_message(MessageId::header, xml));
  fill(file);
  file.write(close_message());
  file.close();
}

}  // namespace

void write_mrd_scan(const std::filesystem::path& path, ScanSource& source) {
  const std::string xml = format_xml_header(source.header, source.index.front().channels);
  if (path.extension() == ".mrd") {
    return write_stream(path, xml, [&](OutputFile& file) {
      for_each_readout(source, [&](const Acquisition& readout, std::uint32_t number) {
        file.write(acquisition_message(readout, number));
      });
    });
  }
  write_dataset(path, xml, [&](ISMRMRD::Dataset& dataset) {
    for_each_readout(source, [&](const Acquisition& readout, std::uint32_t number) {
      ISMRMRD::AcquisitionHeader header;
      static_cast<wire::Readout&>(header) = wire::pack(readout.header, number);
      ISMRMRD::Acquisition record;
      record.setHead(header);
      std::ranges::copy(readout.trajectory, record.getTrajPtr());
      std::ranges::copy(readout.samples, reinterpret_cast<Complex*>(record.getDataPtr()));
      dataset.appendAcquisition(record);
    });
  });
}

void write_mrd_images(const std::filesystem::path& path, const ImageSeries& series) {
  const std::string xml = format_xml_header(series.header(), series.layout().roles.channels);
  if (path.extension() == ".mrd") {
    return write_stream(path, xml, [&](OutputFile& file) {
      for_each_image(series,
                     [&](const wire::Image& header, const std::string& attributes, std::span<const float> values) {
                       file.write(image_message(header, attributes, bytes_of(values)));
                     });
    });
  }
  write_dataset(path, xml, [&](ISMRMRD::Dataset& dataset) {
    series.is_complex() ? append_images<std::complex<float>>(dataset, series) : append_images<float>(dataset, series);
  });
}

}  // namespace mrirecon
