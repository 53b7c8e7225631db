// Makes matrices and uses them. assembly.cpp fills them.
#include <krait/io.hpp>

#include "bindings/c/handles.hpp"

using namespace krait;
using namespace krait::detail;

namespace {

template <class Map>
krait_matrix* handle_for(const Map& A, krait_type scalar, int base) {
  const Layout &rows = A.row_layout(), &columns = A.column_layout();
  return new krait_matrix{{rows.size(), columns.size(), rows.first() + base, rows.local_size(), columns.first() + base,
                           columns.local_size(), rows.block_size(), base, scalar},
                          A};
}

// Collective: makes a handle for what make(context, T{}) returns.
template <class Make>
krait_status create(const char* call, const krait_context* handle, krait_type scalar, int base, krait_matrix** out,
                    const Make& make) {
  reset(out);
  return guard(call, [&] {
    const Context& context = context_of(handle);
    const Turn turn(context);
    require_same(context, scalar, "scalar type");
    context.agree([&] {
      not_null(out, "the place for the matrix");
      if (base != 0 && base != 1) fail("the index base must be 0 or 1, not {}", base);
    });
    with_scalar(scalar, [&](auto zero) { *out = handle_for(make(context, zero), scalar, base); });
  });
}

// Collective. The columns of a square matrix share the rows' blocks.
std::pair<Layout, Layout> layouts(const Context& context, Index local_rows, Index local_columns, int block_size) {
  const Layout rows = Layout::from_local_size(context, local_rows, block_size);
  const Layout columns = Layout::from_local_size(context, local_columns);
  return {rows, columns == rows ? rows : columns};
}

template <class T>
typename Operator<T>::Function calling(krait_function function, krait_memory_space space, void* data) {
  return [=](const Vector<T>& x, Vector<T>& y) {
    const auto call = [&](const T* in, T* out) {
      const Index size = x.layout().local_size();
      require_success(function({const_cast<T*>(in), size, type_of<T>, space}, {out, size, type_of<T>, space}, data),
                      "a matrix's function");
    };
    if (space == KRAIT_DEVICE) return call(x.data(), y.data());
    call(x.read_on_host().data(), y.write_on_host().data());
  };
}

// Collective.
template <class T>
NullSpace<T> span_of(int count, const krait_array* arrays, const Operator<T>& A) {
  const std::vector<Vector<T>> vectors = vectors_on<T>(count, arrays, A.column_layout(), "a vector");
  return NullSpace<T>({vectors.begin(), vectors.end()});
}

template <class T>
const CsrMatrix<T>& with_entries(const krait_matrix* handle, const char* what) {
  operator_of<T>(handle);
  const auto* found = std::any_cast<CsrMatrix<T>>(&handle->map);
  if (!found) fail("{} must have entries, and cannot be a function", what);
  return *found;
}

// Collective. The layout that each rank's array implies.
Layout layout_of(const Context& context, const krait_array& array) {
  return Layout::from_local_size(context, array.size);
}

// Collective.
std::string agreed_path(const Context& context, const char* path) {
  context.agree([&] { not_null(path, "the path"); });
  return path;
}

}  // namespace

krait_status krait_matrix_create(const krait_context* context, krait_type scalar, int64_t local_rows,
                                 int64_t local_columns, int block_size, int index_base, krait_matrix** A) {
  return create(__func__, context, scalar, index_base, A, [&]<class T>(const Context& ranks, T) {
    const auto [rows, columns] = layouts(ranks, local_rows, local_columns, block_size);
    return CsrMatrix<T>(rows, columns);
  });
}

krait_status krait_matrix_borrow_csr(const krait_context* context, krait_array offsets, krait_array columns,
                                     krait_array values, int64_t local_columns, int block_size, int index_base,
                                     krait_matrix** A) {
  return create(__func__, context, values.type, index_base, A, [&]<class T>(const Context& ranks, T) {
    CsrArrays<T> arrays;
    ranks.agree([&] {
      arrays = csr_arrays<T>(offsets, columns, values, index_base);
      if (offsets.size == 0) fail("there must be one offset more than there are rows, and there is none");
    });
    const auto [rows, all_columns] = layouts(ranks, offsets.size - 1, local_columns, block_size);
    return CsrMatrix<T>::borrow(rows, all_columns, arrays);
  });
}

krait_status krait_matrix_read(const krait_context* context, krait_type scalar, const char* path, int index_base,
                               krait_matrix** A) {
  return create(__func__, context, scalar, index_base, A,
                [&]<class T>(const Context& ranks, T) { return read_matrix<T>(ranks, agreed_path(ranks, path)); });
}

krait_status krait_matrix_from_function(const krait_context* context, krait_type scalar, int64_t local_rows,
                                        krait_memory_space space, krait_function function, void* data,
                                        krait_matrix** A) {
  return create(__func__, context, scalar, 0, A, [&]<class T>(const Context& ranks, T) {
    ranks.agree([&] {
      not_null(function, "the function");
      if (space_of(space) == MemorySpace::device && ranks.backend() == "cpu") {
        fail("the function asks for device memory, and the back end is the CPU");
      }
    });
    return Operator<T>(Layout::from_local_size(ranks, local_rows), calling<T>(function, space, data));
  });
}

void krait_matrix_destroy(krait_matrix* A) { delete A; }

const krait_shape* krait_matrix_shape(const krait_matrix* A) { return A ? &A->shape : nullptr; }

krait_status krait_matrix_set_null_space(krait_matrix* A, int count, const krait_array* vectors) {
  return with_operator(__func__, A, [&](auto map) { map.set_null_space(span_of(count, vectors, map)); });
}

krait_status krait_matrix_set_near_null_space(krait_matrix* A, int count, const krait_array* vectors) {
  return with_operator(__func__, A, [&](auto map) { map.set_near_null_space(span_of(count, vectors, map)); });
}

krait_status krait_matrix_set_coordinates(krait_matrix* A, krait_array coordinates) {
  return with_matrix(__func__, A, [&]<class T>(CsrMatrix<T>& matrix) {
    const auto places = vector_on<T>(coordinates, matrix.column_layout(), "the array of coordinates");
    matrix.set_near_null_space(NullSpace<T>::rigid_body_modes(places, matrix.block_size()));
  });
}

krait_status krait_matrix_set_fields(krait_matrix* A, int count, const krait_field* fields) {
  return with_matrix(__func__, A, [&](auto& matrix) {
    std::vector<std::vector<Index>> rows;
    std::vector<Field> named;
    matrix.context().agree([&] {
      if (count < 0) fail("the count is negative, {}", count);
      if (count > 0) not_null(fields, "the array of fields");
      for (const krait_field& field : std::span(fields, count)) {
        count_from_zero(field.rows, "a field", A->shape.index_base, matrix.rows(), rows.emplace_back());
        named.push_back({not_null(field.name, "a field's name"), rows.back(), field.block_size});
      }
    });
    matrix.set_fields(named);
  });
}

krait_status krait_matrix_set_field_matrix(krait_matrix* A, const char* field, const krait_matrix* P) {
  return with_matrix(__func__, A, [&]<class T>(CsrMatrix<T>& matrix) {
    constexpr const char* what = "a field's matrix";
    matrix.context().agree([&] { not_null(field, "the field's name"), with_entries<T>(P, what); });
    matrix.set_field_matrix(field, with_entries<T>(P, what));
  });
}

krait_status krait_matrix_set_field_near_null_space(krait_matrix* A, const char* field, int count,
                                                    const krait_array* vectors) {
  return with_matrix(__func__, A, [&]<class T>(CsrMatrix<T>& matrix) {
    matrix.context().agree([&] {
      not_null(field, "the field's name"), not_null(vectors, "the array of vectors");
      if (count < 1) fail("there must be a vector or more, not {}", count);
    });
    const std::vector<Vector<T>> basis =
        vectors_on<T>(count, vectors, layout_of(matrix.context(), *vectors), "a vector");
    matrix.set_field_near_null_space(field, NullSpace<T>({basis.begin(), basis.end()}));
  });
}

krait_status krait_matrix_set_discrete_gradient(krait_matrix* A, const krait_matrix* G, krait_array coordinates) {
  return with_matrix(__func__, A, [&]<class T>(CsrMatrix<T>& matrix) {
    constexpr const char* what = "the gradient";
    matrix.context().agree([&] { with_entries<T>(G, what); });
    matrix.set_discrete_gradient(
        with_entries<T>(G, what),
        vector_on<T>(coordinates, layout_of(matrix.context(), coordinates), "the array of coordinates"));
  });
}

krait_status krait_matrix_set_prolongations(krait_matrix* A, int count, krait_matrix* const* prolongations,
                                            krait_matrix* const* restrictions) {
  return with_matrix(__func__, A, [&]<class T>(CsrMatrix<T>& matrix) {
    std::vector<CsrMatrix<T>> up, down;
    matrix.context().agree([&] {
      if (count < 0) fail("the number of prolongations is {}", count);
      for (int k = 0; k < count; ++k) {
        up.push_back(with_entries<T>(not_null(prolongations, "the array of prolongations")[k], "a prolongation"));
        if (restrictions) down.push_back(with_entries<T>(restrictions[k], "a restriction"));
      }
    });
    matrix.set_prolongations(up, down);
  });
}

krait_status krait_matrix_apply(const krait_matrix* A, krait_array x, krait_array y) {
  return with_operator(__func__, A, [&]<class T>(const Operator<T>& map) {
    auto product = vector_on<T>(y, map.row_layout(), "y");
    map.apply(vector_on<T>(x, map.column_layout(), "x"), product);
  });
}

krait_status krait_matrix_submatrix(const krait_matrix* A, krait_array rows, krait_array columns, int block_size,
                                    krait_matrix** submatrix) {
  reset(submatrix);
  return with_matrix(__func__, A, [&](auto& matrix) {
    const int base = A->shape.index_base;
    std::vector<Index> chosen_rows, chosen_columns;
    matrix.context().agree([&] {
      not_null(submatrix, "the place for the submatrix");
      count_from_zero(rows, "the array of rows", base, matrix.rows(), chosen_rows);
      count_from_zero(columns, "the array of columns", base, matrix.columns(), chosen_columns);
    });
    *submatrix = handle_for(matrix.submatrix(chosen_rows, chosen_columns, block_size), A->shape.scalar, base);
  });
}

krait_status krait_matrix_write(const krait_matrix* A, const char* path) {
  return with_matrix(__func__, A, [&](auto& matrix) { write_matrix(matrix, agreed_path(matrix.context(), path)); });
}

krait_status krait_matrix_read_rhs(const krait_matrix* A, const char* path, krait_array b) {
  return with_operator(__func__, A, [&]<class T>(const Operator<T>& map) {
    auto rhs = vector_on<T>(b, map.row_layout(), "b");
    rhs.copy_from(read_vector<T>(map.row_layout(), agreed_path(map.context(), path)));
  });
}

krait_status krait_matrix_write_solution(const krait_matrix* A, const char* path, krait_array x) {
  return with_operator(__func__, A, [&]<class T>(const Operator<T>& map) {
    const auto solution = vector_on<T>(x, map.column_layout(), "x");
    write_vector(solution, agreed_path(map.context(), path));
  });
}
