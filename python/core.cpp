// The C++ library as it is, on flat arrays. The package around this gives them shapes.

#include <omp.h>

#include "glue.hpp"

using namespace mrirecon;
using namespace mrirecon::python;

namespace {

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
      [](const Path& scan, const std::optional<Path>& output, const Settings& settings,
         const std::optional<Callback>& denoiser, nb::handle progress) {
        const Options options = options_of(settings, denoiser);
        return output ? reconstruct_to_file(scan, *output, options, progress_of(progress))
                      : reconstruct(scan, options, progress_of(progress));
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none(), Unlocked());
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

template <auto Form>
std::pair<std::vector<float>, bool> solve(const Operator& self, const Array<const Complex>& in, const Array<Complex>& x,
                                          const Settings& settings, const std::optional<Callback>& denoiser,
                                          nb::handle progress, std::uintptr_t stream) {
  const Convergence solved =
      (self.*Form)(span_of(in), span_of(x), options_of(settings, denoiser), progress_of(progress), stream_of(stream));
  return {solved.residuals(), solved.reached_tolerance()};
}

void add_operator(nb::module_& module) {
  // A converted output would be written and lost.
  const auto as_it_is = nb::arg().noconvert();
  nb::class_<Operator>(module, "Operator")
      .def_prop_ro("device", &Operator::device)
      .def("forward", apply<&Operator::forward>, as_it_is, as_it_is, nb::arg(), Unlocked())
      .def("adjoint", apply<&Operator::adjoint>, as_it_is, as_it_is, nb::arg(), Unlocked())
      .def("normal", apply<&Operator::normal>, as_it_is, as_it_is, nb::arg(), Unlocked())
      .def("solve", solve<&Operator::solve>, as_it_is, as_it_is, nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg(), Unlocked())
      .def("solve_normal", solve<&Operator::solve_normal>, as_it_is, as_it_is, nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg(), Unlocked());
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
  // PyTorch's graphs can hold operators past the end of the interpreter, which is no leak to tell a user of.
  nb::set_leak_warnings(false);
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
  add_algebra(module);
  add_scans(module);
}
