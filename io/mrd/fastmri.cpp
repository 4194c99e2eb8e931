#include "io/mrd/fastmri.hpp"

#include <mutex>

#include "io/isolation.hpp"
#include "io/mrd/hdf5_reading.hpp"
#include "io/mrd/xml_header.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

using hdf5::check;
using hdf5::Id;

class FastMri final : public ScanSource {
 public:
  explicit FastMri(Id file) : file_(std::move(file)), kspace_(H5Dopen2(file_, "kspace", H5P_DEFAULT)) {
    if (H5Lexists(file_, "ismrmrd_header", H5P_DEFAULT) <= 0) {
      throw Error("the file has 'kspace' but no 'ismrmrd_header', so it is neither ISMRMRD nor fastMRI");
    }
    header = parse_xml_header(hdf5::read_xml(file_, "ismrmrd_header"));
    const std::uintmax_t file_bytes = std::filesystem::file_size(hdf5::file_name(kspace_));
    allow_for_file(file_bytes);
    hdf5::check_description(kspace_, file_bytes);
    const Id type(H5Dget_type(kspace_));
    const Id space(H5Dget_space(kspace_));
    const int rank = H5Sget_simple_extent_ndims(space);
    if ((rank != 3 && rank != 4) || H5Tget_class(type) != H5T_COMPOUND || H5Tget_member_index(type, "r") < 0 ||
        H5Tget_member_index(type, "i") < 0) {
      throw Error("the fastMRI file's 'kspace' is not a complex array of slices, coils, kx and ky");
    }
    extents_.resize(rank);
    check(H5Sget_simple_extent_dims(space, extents_.data(), nullptr));
    const hsize_t channels = rank == 4 ? extents_[1] : 1;
    const hsize_t samples = extents_[rank - 2];
    const hsize_t lines = extents_[rank - 1];
    if (extents_[0] > limits::matrix_axis || channels > limits::channels ||
        std::max(samples, lines) > limits::matrix_axis || channels * samples * lines > limits::fastmri_slice_values ||
        extents_[0] * lines > limits::acquisitions / 16) {
      throw Error("the fastMRI file's k-space of {} slices, {} channels and {} x {} samples is too large", extents_[0],
                  channels, samples, lines);
    }
    if (H5Dget_storage_size(kspace_) == 0) throw Error("the fastMRI file's 'kspace' holds no data");
    // Skipped lines are zeros, which compress, but no scan skips so many.
    if (extents_[0] * channels * samples * lines * sizeof(Complex) > 48 * file_bytes + (1U << 24U))
      hdf5::refuse_damaged("its 'kspace' claims far more samples than the file can hold");
    // The array is already padded about its centre, whatever the header's limits say.
    header.encodings.front().centre_line = lines / 2;
    AcquisitionHeader readout{.samples = static_cast<std::uint16_t>(samples),
                              .channels = static_cast<std::uint16_t>(channels)};
    for (Counters& at = readout.counters; at.slice < extents_[0]; ++at.slice) {
      for (at.line = 0; at.line < lines; ++at.line) index.push_back(readout);
    }
  }

  Acquisition fetch(Index i, ReadoutBuffer& buffer) override {
    const Acquisition readout = buffer.fit(index[i]);
    const std::scoped_lock lock(mutex_);
    load(index[i].counters.slice);
    for (std::size_t n = 0; n < buffer.samples.size(); ++n)
      buffer.samples[n] = values_[n * extents_.back() + index[i].counters.line];
    return readout;
  }

 private:
  void load(Index slice) {
    if (slice == loaded_) return;
    const hdf5::Quiet quiet;
    const Id type(H5Tcreate(H5T_COMPOUND, sizeof(Complex)));
    check(H5Tinsert(type, "r", offsetof(Complex, re), H5T_NATIVE_FLOAT));
    check(H5Tinsert(type, "i", offsetof(Complex, im), H5T_NATIVE_FLOAT));
    const hsize_t first[4] = {static_cast<hsize_t>(slice)};
    std::vector<hsize_t> counts = extents_;
    counts[0] = 1;
    const Id selection(H5Dget_space(kspace_));
    check(H5Sselect_hyperslab(selection, H5S_SELECT_SET, first, nullptr, counts.data(), nullptr));
    values_.resize(index.front().values() * extents_.back());
    loaded_ = -1;
    check(H5Dread(kspace_, type, Id(H5Screate_simple(static_cast<int>(counts.size()), counts.data(), nullptr)),
                  selection, H5P_DEFAULT, values_.data()));
    loaded_ = slice;
  }

  Id file_;
  Id kspace_;
  std::vector<hsize_t> extents_;
  std::mutex mutex_;
  Index loaded_ = -1;
  std::vector<Complex> values_;
};

}  // namespace

std::unique_ptr<ScanSource> open_fastmri(Id file) { return std::make_unique<FastMri>(std::move(file)); }

}  // namespace mrirecon
