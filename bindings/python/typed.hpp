// The classes that exist once for each scalar type. Each call releases the GIL, and waits for the GPU before it
// returns, so that the caller may reuse its arrays on any stream.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "interrupt.hpp"

namespace krait::python {

using NoGil = nb::call_guard<nb::gil_scoped_release>;

template <class T>
NullSpace<T> span_of(const Layout& layout, const std::vector<Array>& arrays) {
  const std::vector<Vector<T>> vectors = vectors_on<T>(layout, arrays);
  return NullSpace<T>({vectors.begin(), vectors.end()});
}

// The function gets the addresses of x and y.
template <class T>
Operator<T> from_function(const Layout& layout, bool is_on_device,
                          std::function<void(std::uintptr_t, std::uintptr_t)> function) {
  return {layout, [is_on_device, function = std::move(function)](const Vector<T>& x, Vector<T>& y) {
            const auto call = [&](const T* in, T* out) {
              function(reinterpret_cast<std::uintptr_t>(in), reinterpret_cast<std::uintptr_t>(out));
            };
            if (!is_on_device) return call(x.read_on_host().data(), y.write_on_host().data());
            x.layout().context().synchronize();
            call(x.data(), y.data());
          }};
}

template <class T>
void bind_operators(nb::module_& module) {
  nb::class_<Operator<T>>(module, "Operator")
      .def_static("from_function", from_function<T>)
      .def(
          "set_null_space",
          [](Operator<T>& A, const std::vector<Array>& basis) {
            A.set_null_space(span_of<T>(A.column_layout(), basis));
          },
          NoGil())
      .def(
          "set_near_null_space",
          [](Operator<T>& A, const std::vector<Array>& basis) {
            A.set_near_null_space(span_of<T>(A.column_layout(), basis));
          },
          NoGil());

  nb::class_<Preconditioner<T>, Operator<T>>(module, "Preconditioner")
      .def(nb::init<const Operator<T>&, const Options&>(), NoGil())
      .def(
          "apply",
          [](const Preconditioner<T>& M, const Array& r, const Array& z, bool is_transposed) {
            const Vector<T> in = vector_on<T>(M.column_layout(), r);
            Vector<T> out = vector_on<T>(M.row_layout(), z);
            is_transposed ? M.apply_transpose(in, out) : M.apply(in, out);
            M.context().synchronize();
          },
          NoGil());
}

template <class T>
void bind_matrix(nb::module_& module) {
  using Matrix = CsrMatrix<T>;
  using NamedRows = std::tuple<std::string, Array, int>;
  nb::class_<Matrix, Operator<T>>(module, "Matrix")
      .def(nb::init<const Layout&, const Layout&>())
      .def_static(
          "borrow_csr",
          [](const Layout& rows, const Layout& all_columns, const Array& offsets, const Array& columns,
             const Array& values) {
            return Matrix::borrow_constant(
                rows, all_columns, {indices_in(offsets), indices_in(columns), values_in<T>(values), space_of(offsets)});
          },
          NoGil())
      .def(
          "set_csr",
          [](Matrix& A, const Array& offsets, const Array& columns, const Array& values) {
            A.set_csr({indices_in(offsets), indices_in(columns), values_in<T>(values), space_of(offsets)});
          },
          NoGil())
      .def(
          "set_bsr",
          [](Matrix& A, const Array& offsets, const Array& columns, const Array& values) {
            A.set_bsr({indices_in(offsets), indices_in(columns), values_in<T>(values), space_of(offsets)});
          },
          NoGil())
      .def(
          "set_coo",
          [](Matrix& A, const Array& rows, const Array& columns, const Array& values) {
            A.set_coo_pattern({indices_in(rows), indices_in(columns), space_of(rows)});
            A.set_values(values_in<T>(values), space_of(values));
            A.context().synchronize();
          },
          NoGil())
      .def(
          "set_values",
          [](Matrix& A, const Array& values) {
            A.set_values(values_in<T>(values), space_of(values));
            A.context().synchronize();
          },
          NoGil())
      .def(
          "set_coordinates",
          [](Matrix& A, const Array& coordinates) {
            A.set_near_null_space(
                NullSpace<T>::rigid_body_modes(vector_on<T>(A.column_layout(), coordinates), A.block_size()));
          },
          NoGil())
      .def(
          "set_discrete_gradient",
          [](Matrix& A, const Matrix& G, const Array& coordinates) {
            A.set_discrete_gradient(
                G, vector_on<T>(Layout::from_local_size(A.context(), Index(coordinates.size())), coordinates));
          },
          NoGil())
      .def(
          "set_fields",
          [](Matrix& A, const std::vector<NamedRows>& given) {
            std::vector<Field> fields;
            fields.reserve(given.size());
            for (const auto& [name, rows, block_size] : given) fields.push_back({name, indices_in(rows), block_size});
            A.set_fields(fields);
          },
          NoGil())
      .def("write", write_matrix<T>, NoGil());
}

template <class T>
struct InterruptibleSolver {
  InterruptibleSolver(const Operator<T>& given, const Options& options) : A(given), solver(A, options) {
    solver.set_interrupt(&is_interrupted);
  }

  // Queued kernels may read borrowed arrays, so it waits for them after a failure too.
  template <class Work>
  void run(bool catches_interrupt, const Work& work) {
    is_interrupted = false;
    std::optional<CatchInterrupt> watch;
    if (catches_interrupt) watch.emplace(is_interrupted);
    try {
      work();
    } catch (...) {
      A.context().synchronize();
      throw;
    }
    A.context().synchronize();
  }

  // `turn` is 'N', 'T' or 'H', as in SciPy's direct solvers.
  std::vector<Result> solve(const std::vector<Array>& sides, const std::vector<Array>& solutions, char turn) {
    const std::vector<Vector<T>> b = vectors_on<T>(turn == 'N' ? A.row_layout() : A.column_layout(), sides);
    std::vector<Vector<T>> x = vectors_on<T>(turn == 'N' ? A.column_layout() : A.row_layout(), solutions);
    std::vector<Result> results = turn == 'N' ? solver.solve(b, x) : std::vector<Result>();
    for (std::size_t k = results.size(); k < b.size(); ++k)
      results.push_back(turn == 'T' ? solver.solve_transpose(b[k], x[k]) : solver.solve_adjoint(b[k], x[k]));
    return results;
  }

  std::atomic<bool> is_interrupted = false;
  Operator<T> A;
  Solver<T> solver;
};

template <class T>
void bind_solver(nb::module_& module) {
  using Held = InterruptibleSolver<T>;
  nb::class_<Held>(module, "Solver")
      .def(nb::init<const Operator<T>&, const Options&>(), NoGil())
      .def(
          "set_options", [](Held& held, const Options& options) { held.solver.set_options(options); }, NoGil())
      .def(
          "set_preconditioner", [](Held& held, const Operator<T>& M) { held.solver.set_preconditioner(M); }, NoGil())
      .def(
          "set_preconditioner_matrix",
          [](Held& held, const Operator<T>& P) { held.solver.set_preconditioner_matrix(P); }, NoGil())
      .def(
          "set_monitor",
          [](Held& held, const std::function<void(int, double)>& monitor) { held.solver.set_monitor(monitor); },
          nb::arg().none(), NoGil())
      .def(
          "set_up",
          [](Held& held, bool catches_interrupt) { held.run(catches_interrupt, [&] { held.solver.set_up(); }); },
          NoGil())
      .def(
          "solve",
          [](Held& held, const std::vector<Array>& b, const std::vector<Array>& x, char turn, bool catches_interrupt) {
            std::vector<Result> results;
            held.run(catches_interrupt, [&] { results = held.solve(b, x, turn); });
            return results;
          },
          NoGil())
      .def(
          "view", [](Held& held) { return held.solver.view(); }, NoGil());
}

template <class T>
void bind_files(nb::module_& module) {
  module.def("read_system", [](const Context& context, const std::string& path) {
    auto [rows, rhs] = [&] {
      const nb::gil_scoped_release no_gil;
      const auto [A, b] = read_system<T>(context, path);
      return std::pair(A.read_rows(), b ? std::optional(b->local_values()) : std::nullopt);
    }();
    return nb::make_tuple(to_numpy(std::move(rows.values)), to_numpy(std::move(rows.columns)),
                          to_numpy(std::move(rows.offsets)), rhs ? to_numpy(std::move(*rhs)) : nb::none());
  });
  module.def("read_vectors", [](const Layout& layout, const std::string& path) {
    nb::list columns;
    const std::vector<Vector<T>> vectors = (nb::gil_scoped_release(), read_vectors<T>(layout, path));
    for (const Vector<T>& column : vectors) columns.append(to_numpy(column.local_values()));
    return columns;
  });
  module.def(
      "write_vectors",
      [](const Layout& layout, const std::vector<Array>& columns, const std::string& path) {
        write_vectors(vectors_on<T>(layout, columns), path);
      },
      NoGil());
}

template <class T>
void bind_scalar(nb::module_& parent, const char* name) {
  if constexpr (has_scalar<T>) {
    nb::module_ module = parent.def_submodule(name);
    bind_operators<T>(module), bind_matrix<T>(module), bind_solver<T>(module), bind_files<T>(module);
  }
}

}  // namespace krait::python
