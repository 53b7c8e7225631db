// krait._core: the library, as the package's Python code needs it.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>
#include <omp.h>

#include "typed.hpp"

#ifdef KRAIT_WITH_MPI
#include <krait/mpi.hpp>
#endif

namespace krait::python {
namespace {

#ifdef KRAIT_WITH_MPI
constexpr bool has_mpi = true;

Context open_context(const Options& options, const GpuResources& gpu, int communicator) {
  return join(MPI_Comm_f2c(communicator), options, gpu);
}
#else
constexpr bool has_mpi = false;

Context open_context(const Options& options, const GpuResources& gpu, int /*communicator*/) {
  return Context(options, gpu);
}
#endif

void translate(const std::exception_ptr& thrown, void* /*data*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const char* type = error.kind() == Error::Kind::invalid_input   ? "InputError"
                       : error.kind() == Error::Kind::out_of_memory ? "OutOfMemoryError"
                                                                    : "Error";
    const nb::object text = nb::bytes(error.what()).attr("decode")("utf-8", "replace");
    PyErr_SetObject(nb::module_::import_("krait._errors").attr(type).ptr(), text.ptr());
  }
}

void write_to_python(Stream stream, std::string_view text) {
  const nb::gil_scoped_acquire gil;
  try {
    const nb::object file = nb::module_::import_("sys").attr(stream == Stream::output ? "stdout" : "stderr");
    if (!file.is_none()) file.attr("write")(text), file.attr("flush")();
  } catch (nb::python_error& error) {
    // Writing runs Python's signal handlers, and a Ctrl-C must not be lost with the line.
    error.matches(PyExc_KeyboardInterrupt) ? PyErr_SetInterrupt() : error.discard_as_unraisable("Krait's output");
  }
}

void bind_context(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def("__init__", [](Options* place, const std::string& text, const std::map<std::string, std::string>& named) {
        Options options(text);
        for (const auto& [name, value] : named) options.set(name, value);
        new (place) Options(options);
      });
  nb::class_<Context>(module, "Context")
      .def_static(
          "open",
          [](const Options& options, std::optional<int> device, int communicator) {
            return open_context(options, {device}, communicator);
          },
          nb::arg(), nb::arg().none(), nb::arg(), NoGil())
      .def_prop_ro("device", &Context::device)
      .def_prop_ro("stream", [](const Context& context) { return reinterpret_cast<std::uintptr_t>(context.stream()); })
      .def("layout", Layout::from_local_size, NoGil())
      .def(
          "file_contents",
          [](const Context& context, const std::string& path) {
            const FileContents file = file_contents(context, path);
            return std::tuple(file.rows, file.columns, file.is_complex);
          },
          NoGil());
  nb::class_<Layout>(module, "Layout").def_prop_ro("first", &Layout::first).def_prop_ro("size", &Layout::size);
}

void bind_result(nb::module_& module) {
  nb::class_<Result>(module, "Result").def("fields", [](const Result& result) {
    return nb::make_tuple(result.converged(), result.iterations(), to_numpy(result.residual_history()),
                          result.relative_residual(), name(result.reason()), result.explanation(), result.options());
  });
}

}  // namespace
}  // namespace krait::python

NB_MODULE(_core, module) {  // NOLINT(performance-*, readability-*)
  using namespace krait::python;
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("has_mpi") = has_mpi;
  module.attr("version") = krait::version();
  module.def("redirect_output",
             [](bool to_python) { krait::set_output(to_python ? write_to_python : krait::Output()); });
  module.def("stop_threads", [] { omp_pause_resource_all(omp_pause_soft); });
  bind_context(module);
  bind_result(module);
  bind_scalar<float>(module, "float32");
  bind_scalar<double>(module, "float64");
  bind_scalar<std::complex<float>>(module, "complex64");
  bind_scalar<std::complex<double>>(module, "complex128");
}
