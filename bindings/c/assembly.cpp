#include <utility>

#include "bindings/c/handles.hpp"
#include "exec/runtime.hpp"

using namespace krait;
using namespace krait::detail;

namespace {

enum class How { set, add };

krait_status take_values(const char* call, krait_matrix* A, How how, const krait_array& values) {
  return with_matrix(call, A, [&]<class T>(CsrMatrix<T>& matrix) {
    std::span<const T> given;
    matrix.context().agree([&] { given = values_of<T>(values); });
    const MemorySpace space = space_of(values.space);
    how == How::set ? matrix.set_values(given, space) : matrix.add_values(given, space);
  });
}

// A failure here would be one rank's alone, so it is kept for the assembly.
krait_status note_block(const char* call, krait_matrix* A, How how, const krait_array& rows, const krait_array& columns,
                        const krait_array& block) {
  return with_matrix(call, A, [&]<class T>(CsrMatrix<T>& matrix) {
    try {
      count_from_zero(rows, "a block's array of rows", A->shape.index_base, A->shape.rows, A->rows);
      count_from_zero(columns, "a block's array of columns", A->shape.index_base, A->shape.columns, A->columns);
      require_on_host(block, "a block");
      const std::span<const T> values = values_of<T>(block);
      how == How::set ? matrix.set(A->rows, A->columns, values) : matrix.add(A->rows, A->columns, values);
    } catch (...) {
      if (!A->block_fault) A->block_fault = std::current_exception();
      matrix.add({0}, {0}, std::span<const T>());  // A block with no value makes the assembly fail and drop them all.
    }
  });
}

enum class Zeroed { rows, rows_and_columns };

krait_status impose(const char* call, krait_matrix* A, Zeroed what, const krait_array& rows, const krait_array& x,
                    const krait_array& b) {
  return with_matrix(call, A, [&]<class T>(CsrMatrix<T>& matrix) {
    matrix.context().agree(
        [&] { count_from_zero(rows, "the array of rows", A->shape.index_base, A->shape.rows, A->rows); });
    if (runtime(matrix.context()).comm->allreduce(x.size != 0 || b.size != 0 ? 1 : 0) == 0) {
      return what == Zeroed::rows ? matrix.zero_rows(A->rows) : matrix.zero_rows_and_columns(A->rows);
    }
    const auto given = vector_on<T>(x, matrix.column_layout(), "x");
    auto rhs = vector_on<T>(b, matrix.row_layout(), "b");
    what == Zeroed::rows ? matrix.zero_rows(A->rows, 1, given, rhs)
                         : matrix.zero_rows_and_columns(A->rows, 1, given, rhs);
  });
}

}  // namespace

krait_status krait_matrix_set_csr(krait_matrix* A, krait_array offsets, krait_array columns, krait_array values) {
  return with_matrix(__func__, A, [&]<class T>(CsrMatrix<T>& matrix) {
    CsrArrays<T> arrays;
    matrix.context().agree([&] { arrays = csr_arrays<T>(offsets, columns, values, A->shape.index_base); });
    matrix.set_csr(arrays);
    A->block_fault = nullptr;
  });
}

krait_status krait_matrix_set_bsr(krait_matrix* A, krait_array offsets, krait_array columns, krait_array values,
                                  krait_block_order order) {
  return with_matrix(__func__, A, [&]<class T>(CsrMatrix<T>& matrix) {
    CsrArrays<T> given;
    matrix.context().agree([&] {
      if (order != KRAIT_ROW_MAJOR && order != KRAIT_COLUMN_MAJOR)
        fail("{} is neither KRAIT_ROW_MAJOR nor KRAIT_COLUMN_MAJOR", order);
      if (matrix.column_layout().block_size() != matrix.block_size())
        fail("the columns form blocks only if each rank owns as many columns as rows");
      given = csr_arrays<T>(offsets, columns, values, A->shape.index_base);
    });
    matrix.set_bsr({given.offsets, given.columns, given.values, given.space, given.index_base,
                    order == KRAIT_ROW_MAJOR ? BlockOrder::row_major : BlockOrder::column_major});
    A->block_fault = nullptr;
  });
}

krait_status krait_matrix_set_coo_pattern(krait_matrix* A, krait_array rows, krait_array columns) {
  return with_matrix(__func__, A, [&](auto& matrix) {
    CooPattern pattern;
    matrix.context().agree([&] {
      pattern = {indices_of(rows, "the array of rows"), indices_of(columns, "the array of columns"),
                 common_space({rows, columns}), A->shape.index_base};
    });
    matrix.set_coo_pattern(pattern);
    A->block_fault = nullptr;
  });
}

krait_status krait_matrix_set_values(krait_matrix* A, krait_array values) {
  return take_values(__func__, A, How::set, values);
}

krait_status krait_matrix_add_values(krait_matrix* A, krait_array values) {
  return take_values(__func__, A, How::add, values);
}

krait_status krait_matrix_values_changed(krait_matrix* A) {
  return with_matrix(__func__, A, [](auto& matrix) { matrix.values_changed(); });
}

krait_status krait_matrix_set_block(krait_matrix* A, krait_array rows, krait_array columns, krait_array block) {
  return note_block(__func__, A, How::set, rows, columns, block);
}

krait_status krait_matrix_add_block(krait_matrix* A, krait_array rows, krait_array columns, krait_array block) {
  return note_block(__func__, A, How::add, rows, columns, block);
}

krait_status krait_matrix_assemble(krait_matrix* A) {
  return with_matrix(__func__, A, [&](auto& matrix) {
    const std::exception_ptr fault = std::exchange(A->block_fault, nullptr);
    try {
      matrix.assemble();
    } catch (const Error&) {
      matrix.context().agree([&] {
        if (fault) std::rethrow_exception(fault);
      });
      throw;
    }
  });
}

krait_status krait_matrix_zero(krait_matrix* A) {
  return with_matrix(__func__, A, [&](auto& matrix) {
    matrix.zero();
    A->block_fault = nullptr;
  });
}

krait_status krait_matrix_zero_rows(krait_matrix* A, krait_array rows, krait_array x, krait_array b) {
  return impose(__func__, A, Zeroed::rows, rows, x, b);
}

krait_status krait_matrix_zero_rows_and_columns(krait_matrix* A, krait_array rows, krait_array x, krait_array b) {
  return impose(__func__, A, Zeroed::rows_and_columns, rows, x, b);
}
