#pragma once

#include <hdf5.h>

#include <string>
#include <utility>

#include "primitives/core/error.hpp"

namespace mrirecon::hdf5 {

/// Keeps HDF5 from printing its error stack while this lives.
class Quiet {
 public:
  Quiet() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet() { H5Eset_auto2(H5E_DEFAULT, printer_, data_); }

 private:
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

[[noreturn]] inline void refuse_damaged(const std::string& reason) {
  throw Error("the HDF5 file is damaged or incomplete ({}); copy or convert it again", reason);
}

/// Passes on the result of an HDF5 call, or throws with the innermost reason on its error stack.
template <class Result>
Result check(Result result) {
  if (result >= 0) return result;
  std::string reason = "no reason given";
  const auto take_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return herr_t{1};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &reason);
  refuse_damaged(reason);
}

/// Owns an identifier of any kind.
class Id {
 public:
  explicit Id(hid_t id) : id_(check(id)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&&) = delete;
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace mrirecon::hdf5
