// The C++ library as it is, on flat arrays. The package around this gives them shapes.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "mrirecon/mrirecon.hpp"

namespace nb = nanobind;
using namespace mrirecon;

namespace {

using Settings = std::map<std::string, std::string>;
using Path = std::filesystem::path;

/// Releases the GIL for a call. A daemon thread that asks for it back once Python is shutting down is killed in the
/// middle of C++ code, so an exit first stops the calls in flight.
class InFlight {
 public:
  InFlight() {
    stop_if_exiting();
    ++calls;
    thread_ = PyEval_SaveThread();
  }
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  ~InFlight() {
    PyEval_RestoreThread(thread_);
    --calls;
  }

  /// With the GIL held.
  static void stop_if_exiting() {
    if (!exiting || *exiting == std::this_thread::get_id()) return;
    PyErr_SetNone(PyExc_SystemExit);
    throw nb::python_error();
  }

  static void before_exit() {
    exiting = std::this_thread::get_id();
    const nb::gil_scoped_release unlocked;
    while (calls > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  /// The child of a fork has only the thread that forked.
  static void after_fork() { calls = 0; }

 private:
  static inline std::atomic<int> calls = 0;
  static inline std::optional<std::thread::id> exiting;
  PyThreadState* thread_;
};

using Unlocked = nb::call_guard<InFlight>;

template <class T>
using Array = nb::ndarray<T, nb::c_contig>;

template <class T>
std::span<T> span_of(const Array<T>& array) {
  return {array.data(), array.size()};
}

std::vector<float> copy_of(const Array<const float>& array) { return {array.data(), array.data() + array.size()}; }

Options options_of(const Settings& settings) {
  Options options;
  for (const auto& setting : settings) options.set(setting.first, setting.second);
  return options;
}

Stream stream_of(std::uintptr_t address) {
  return {reinterpret_cast<void*>(address)};  // NOLINT(performance-no-int-to-ptr): Python has it as a number
}

/// Lets Python handle its signals, and tells `callback`, which may be None and must outlive the result.
Progress progress_of(const nb::handle& callback) {
  using Clock = std::chrono::steady_clock;
  return [&callback, due = Clock::time_point()](double fraction) mutable {
    // Taking the GIL from a busy thread can cost more than an iteration.
    if (callback.is_none() && Clock::now() < due) return true;
    const nb::gil_scoped_acquire locked;
    due = Clock::now() + std::chrono::milliseconds(50);
    InFlight::stop_if_exiting();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!callback.is_none()) callback(fraction);
    return true;
  };
}

/// It borrows its callbacks from the Python object that owns it, where the garbage collector can see them.
class Pushed {
 public:
  Pushed(const std::string& xml, const Settings& settings, nb::handle on_image, nb::handle progress)
      : progress_(progress),
        reconstructor(
            xml, options_of(settings),
            [on_image](const Image& image) {
              const nb::gil_scoped_acquire locked;
              on_image(Image(image));
            },
            progress_of(progress_)) {}

 private:
  nb::handle progress_;

 public:
  Reconstructor reconstructor;
};

void add_images(nb::module_& module) {
  nb::class_<Image>(module, "Image")
      .def_prop_ro("name", &Image::name)
      .def_prop_ro("units", &Image::units)
      .def_prop_ro("shape", &Image::shape)
      .def_prop_ro("voxel_to_lps", &Image::voxel_to_lps)
      .def("values",
           [](const Image& image) {
             const auto view = [&]<class T>(std::span<const T> values) {
               return nb::cast(nb::ndarray<nb::numpy, const T>(values.data(), {values.size()}, nb::find(&image)));
             };
             return image.is_complex() ? view(image.complex_values()) : view(image.values());
           })
      .def("mrd_header", [](const Image& image, std::int64_t frame, std::int64_t plane) {
        const auto header = image.mrd_header(frame, plane);
        return nb::bytes(header.data(), header.size());
      });
  nb::class_<Result>(module, "Result")
      .def_prop_ro("images", &Result::images)
      .def_prop_ro("warnings", &Result::warnings)
      .def_prop_ro("report", &Result::report);
}

void add_reconstruction(nb::module_& module) {
  module.def(
      "reconstruct",
      [](const Path& scan, const std::optional<Path>& output, const Settings& settings, nb::handle progress) {
        return output ? reconstruct_to_file(scan, *output, options_of(settings), progress_of(progress))
                      : reconstruct(scan, options_of(settings), progress_of(progress));
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), Unlocked());
  nb::class_<Pushed>(module, "Reconstructor")
      .def(nb::init<const std::string&, const Settings&, nb::handle, nb::handle>(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), Unlocked())
      .def(
          "push",
          [](Pushed& self, const Array<const std::uint8_t>& header, const Array<const Complex>& samples,
             const Array<const float>& trajectory) {
            self.reconstructor.push(std::as_bytes(span_of(header)), span_of(samples), span_of(trajectory));
          },
          Unlocked())
      .def(
          "finish", [](Pushed& self) { return self.reconstructor.finish(); }, Unlocked())
      .def("cancel", [](Pushed& self) { self.reconstructor.cancel(); })
      .def("warnings", [](const Pushed& self) { return self.reconstructor.warnings(); });
}

template <auto Form>
void apply(const Operator& self, const Array<const Complex>& in, const Array<Complex>& out, std::uintptr_t stream) {
  (self.*Form)(span_of(in), span_of(out), stream_of(stream));
}

void add_operator(nb::module_& module) {
  // A converted output would be written and lost.
  const auto as_it_is = nb::arg().noconvert();
  nb::class_<Operator>(module, "Operator")
      .def_prop_ro("device", &Operator::device)
      .def("forward", apply<&Operator::forward>, as_it_is, as_it_is, nb::arg(), Unlocked())
      .def("adjoint", apply<&Operator::adjoint>, as_it_is, as_it_is, nb::arg(), Unlocked())
      .def("normal", apply<&Operator::normal>, as_it_is, as_it_is, nb::arg(), Unlocked())
      .def(
          "solve",
          [](const Operator& self, const Array<const Complex>& data, const Array<Complex>& x, const Settings& settings,
             nb::handle progress, std::uintptr_t stream) {
            const Convergence solved =
                self.solve(span_of(data), span_of(x), options_of(settings), progress_of(progress), stream_of(stream));
            return std::pair(solved.residuals(), solved.reached_tolerance());
          },
          as_it_is, as_it_is, nb::arg(), nb::arg().none(), nb::arg(), Unlocked());
}

void add_plans(nb::module_& module) {
  using Floats = Array<const float>;
  using Integers = Array<const std::int32_t>;
  module.def(
      "encoding",
      [](const Shape& shape, const Floats& trajectory, const std::optional<Array<const Complex>>& maps,
         const std::optional<std::pair<Floats, Floats>>& field, const std::optional<Floats>& weights,
         const Settings& settings) {
        SignalModel model(shape, copy_of(trajectory));
        if (maps) model.borrow_coil_maps(span_of(*maps));
        if (field) model.off_resonance(copy_of(field->first), copy_of(field->second));
        if (weights) model.weights(copy_of(*weights));
        return encoding(model, options_of(settings));
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(), Unlocked());
  module.def(
      "density_weights",
      [](const Shape& shape, const Floats& trajectory, const Settings& settings, const Array<float>& out) {
        std::ranges::copy(density_weights(shape, span_of(trajectory), options_of(settings)), out.data());
      },
      Unlocked());
  module.def(
      "fft", [](const Shape& shape, const Settings& settings) { return fft(shape, options_of(settings)); }, Unlocked());
  module.def(
      "convolution",
      [](const Shape& shape, const Shape& kernel, const Array<const Complex>& taps, const Settings& settings) {
        return convolution(shape, kernel, span_of(taps), options_of(settings));
      },
      Unlocked());
  module.def(
      "sparse_matrix",
      [](std::int64_t columns, const Integers& starts, const Integers& indices, const Floats& values,
         const Settings& settings) {
        return sparse_matrix(columns, span_of(starts), span_of(indices), span_of(values), options_of(settings));
      },
      Unlocked());
}

void add_histograms(nb::module_& module) {
  using Bins = std::array<std::int64_t, 3>;
  using End = std::array<float, 3>;
  module.def(
      "count",
      [](const Bins& bins, const End& low, const End& high, const Array<const float>& points,
         const Array<std::int32_t>& counts, const Settings& settings, std::uintptr_t stream) {
        histogram(bins, low, high, span_of(points), span_of(counts), options_of(settings), stream_of(stream));
      },
      Unlocked());
  module.def(
      "weigh",
      [](const Bins& bins, const End& low, const End& high, const Array<const float>& points,
         const Array<const float>& weights, const Array<double>& sums, const Settings& settings,
         std::uintptr_t stream) {
        histogram(bins, low, high, span_of(points), span_of(weights), span_of(sums), options_of(settings),
                  stream_of(stream));
      },
      Unlocked());
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): the macro's own
  module.attr("version") = version();
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<Cancelled> cancelled(module, "Cancelled", error);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(InFlight::before_exit));
  // A child would wait for OpenMP's threads, which it does not have. They start again when they are needed.
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function([] { omp_pause_resource_all(omp_pause_soft); }),
      nb::arg("after_in_child") = nb::cpp_function(InFlight::after_fork));
  add_images(module);
  add_reconstruction(module);
  add_operator(module);
  add_plans(module);
  add_histograms(module);
}
