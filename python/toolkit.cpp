// The algebra of operators, Python's own functions among them, and scans as arrays.

#include "glue.hpp"

namespace mrirecon::python {
namespace {

template <class Package, class T>
nb::object view_as(std::span<T> values, int gpu) {
  const int kind = gpu < 0 ? nb::device::cpu::value : nb::device::cuda::value;
  return nb::ndarray<Package, T>(values.data(), {values.size()}, {}, {}, nb::dtype<T>(), kind, std::max(gpu, 0))
      .cast(nb::rv_policy::reference);
}

/// Only NumPy can mark an array as read-only.
template <class T>
nb::object view_of(std::span<T> values, const std::string& package, int gpu) {
  const std::span<Complex> writable(const_cast<Complex*>(values.data()), values.size());
  return package == "torch"  ? view_as<nb::pytorch>(writable, gpu)
         : package == "cupy" ? view_as<nb::cupy>(writable, gpu)
                             : view_as<nb::numpy>(values, gpu);
}

Memory memory_of(const Callback& callback) { return callback.second == "numpy" ? Memory::host : Memory::device; }

template <class... Further>
void call_with(const Callback& callback, const Arrays& arrays, Further... further) {
  const nb::gil_scoped_acquire locked;
  InFlight::stop_if_exiting();
  callback.first(view_of(arrays.in, callback.second, arrays.gpu), view_of(arrays.out, callback.second, arrays.gpu),
                 arrays.shape, further...);
}

/// A read-only view that keeps its batch alive.
template <auto Values>
nb::object array_of(const Batch& batch) {
  const auto values = (batch.*Values)();
  using Element = typename decltype(values)::element_type;
  return nb::cast(nb::ndarray<nb::numpy, Element>(values.data(), {values.size()}, nb::find(&batch)));
}

}  // namespace

Options options_of(const Settings& settings, const std::optional<Callback>& denoiser) {
  Options options = options_of(settings);
  if (!denoiser) return options;
  return options.set_denoiser(
      {[callback = *denoiser](const Arrays& arrays, float threshold) { call_with(callback, arrays, threshold); },
       memory_of(*denoiser)});
}

void add_algebra(nb::module_& module) {
  module.def(
      "product", [](const Operator& left, const Operator& right) { return left * right; }, Unlocked());
  module.def(
      "multiple", [](float re, float im, const Operator& map) { return Complex(re, im) * map; }, Unlocked());
  module.def(
      "sum", [](const Operator& a, const Operator& b) { return a + b; }, Unlocked());
  module.def("adjoint", adjoint, Unlocked());
  module.def("normal", normal, Unlocked());
  module.def("stack", stack, Unlocked());
  module.def(
      "identity", [](const Shape& shape, const Settings& settings) { return identity(shape, options_of(settings)); },
      Unlocked());
  module.def(
      "diagonal",
      [](const Shape& shape, const Array<const Complex>& factors, const Settings& settings) {
        return diagonal(shape, span_of(factors), options_of(settings));
      },
      Unlocked());
  module.def(
      "coil_maps",
      [](const Shape& shape, const Array<const Complex>& maps, const Settings& settings) {
        return coil_maps(shape, span_of(maps), options_of(settings));
      },
      Unlocked());
  module.def(
      "function_operator",
      [](const Shape& input, const Shape& output, const Callback& forward, const Callback& backward,
         const Settings& settings) {
        return function_operator(
            input, output, [forward](const Arrays& arrays) { call_with(forward, arrays); },
            [backward](const Arrays& arrays) { call_with(backward, arrays); }, memory_of(forward),
            options_of(settings));
      },
      Unlocked());
}

void add_scans(nb::module_& module) {
  nb::class_<Batch>(module, "Batch")
      .def_prop_ro("shape", &Batch::shape)
      .def_prop_ro("channels", &Batch::channels)
      .def_prop_ro("voxel_to_lps", &Batch::voxel_to_lps)
      .def_prop_ro("scale", &Batch::scale)
      .def_prop_ro("noise_variance", &Batch::noise_variance)
      .def("counter", [](const Batch& batch, int which) { return batch.counter(static_cast<Counter>(which)); })
      .def("kspace", array_of<&Batch::kspace>)
      .def("trajectory", array_of<&Batch::trajectory>)
      .def("weights", array_of<&Batch::weights>)
      .def("coil_maps", array_of<&Batch::coil_maps>)
      .def("encoding", &Batch::encoding);
  nb::class_<Scan>(module, "Scan")
      .def_static(
          "open", [](const Path& path, const Settings& settings) { return Scan(path, options_of(settings)); },
          Unlocked())
      .def("size", &Scan::size)
      .def("batch", &Scan::batch, Unlocked())
      .def("warnings", &Scan::warnings, Unlocked())
      .def(
          "place",
          [](const Scan& scan, const std::optional<Path>& output, nb::handle fill) {
            const Scan::Method method = [fill](std::int64_t number, std::span<Complex> image) {
              const nb::gil_scoped_acquire locked;
              InFlight::stop_if_exiting();
              fill(number, view_as<nb::numpy>(image, -1));
            };
            return output ? scan.write(*output, method) : scan.images(method);
          },
          nb::arg().none(), nb::arg(), Unlocked());
}

}  // namespace mrirecon::python
