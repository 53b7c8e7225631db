// CsrMatrix's members check their arguments, and hand the work on.
#include <krait/csr_matrix.hpp>

#include "linalg/arrays/public_values.hpp"
#include "linalg/assembly/edit_ops.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/matrix/analysis.hpp"
#include "linalg/matrix/edits.hpp"
#include "linalg/matrix/input.hpp"
#include "linalg/matrix/read_rows.hpp"
#include "linalg/matrix/transpose.hpp"
#include "linalg/spgemm/cached_spgemm.hpp"
#include "linalg/spgemm/selection.hpp"
#include "linalg/vector/vector_data.hpp"

namespace krait {
namespace {

using namespace detail;

// Collective.
template <class T>
Matrix<Value<T>>& writable(const CsrMatrix<T>& A, std::string_view call) {
  matrix_of(A).require_writable(call);
  return assembled(A, call);
}

template <class T>
void require_equal_layouts(const CsrMatrix<T>& A, std::string_view call) {
  require_same_layout(call, "the rows", A.row_layout(), "the columns", A.column_layout());
}

// Collective.
template <class T>
const Value<T>* factors_of(const Vector<T>& factors, std::string_view call, const Layout& layout) {
  require_same_layout(call, "the factors", factors.layout(), "the matrix", layout);
  layout.context().agree([&] { require_assembled(call, factors); });
  return array_of(factors).data;
}

template <class T>
void note(const CsrMatrix<T>& A, Insertion how, IndexSpan rows, IndexSpan columns, std::span<const T> block) {
  const Turn turn(A.context());
  Matrix<Value<T>>& matrix = matrix_of(A);
  auto& noted = matrix.stash();
  if (!noted) {
    noted = std::make_unique<Stash<Value<T>>>("CsrMatrix", A.row_layout(), Range(A.column_layout()));
    if (matrix.is_assembled()) noted->build_on(matrix.local());
  }
  noted->note(how, rows, columns, inward(block));
}

template <class T>
CsrIndices indices_in(const CsrArrays<T>& arrays) {
  return {arrays.offsets, arrays.columns, arrays.values.size(), arrays.space, arrays.index_base};
}

template <class T>
void take_arrays(const CsrMatrix<T>& A, const CsrArrays<T>& arrays, Ownership ownership) {
  const Turn turn(A.context());
  set_csr(matrix_of(A), indices_in(arrays), inward(arrays.values), ownership);
}

// Collective.
template <class T>
std::shared_ptr<Matrix<T>> selection_of(const Layout& from, IndexSpan indices, std::string_view what, int block_size) {
  constexpr const char* call = "CsrMatrix::submatrix";
  std::vector<Index> chosen;
  from.context().agree([&] {
    if (indices.size() > 0) check_users_array(device_of(from.context()), call, MemorySpace::host, indices.data());
    for (std::size_t k = 0; k < indices.size(); ++k) {
      if (indices[k] < 0 || indices[k] >= from.size()) fail_out_of_range(call, what, indices[k], from.size());
      chosen.push_back(indices[k]);
    }
  });
  return selection<T>(Layout::from_local_size(from.context(), std::ssize(chosen), block_size), from, chosen);
}

enum class Zeroed { rows, rows_and_columns };

template <class T>
void impose(const CsrMatrix<T>& A, Zeroed what, IndexSpan rows, T diagonal, const Vector<T>* x = nullptr,
            Vector<T>* b = nullptr) {
  const Turn turn(A.context());
  const char* call = what == Zeroed::rows ? "CsrMatrix::zero_rows" : "CsrMatrix::zero_rows_and_columns";
  RowsToZero<Value<T>> request{rows, inward(diagonal), what == Zeroed::rows_and_columns, b != nullptr};
  if (diagonal != T{} || request.with_columns || b) require_equal_layouts(A, call);
  if (b) {
    require_same_layout(call, "x", x->layout(), "the matrix", A.row_layout());
    require_same_layout(call, "b", b->layout(), "the matrix", A.row_layout());
    A.context().agree([&] { require_apart(call, "x and b", *x, *b); });
    request.x = array_of(*x).data;
    request.b = array_of(*b).data;
  }
  zero_rows(writable(A, call), call, request);
  if (b) changed(*b);
}

}  // namespace

template <class T>
CsrMatrix<T>::CsrMatrix(const Layout& rows, const Layout& columns)
    : Operator<T>(std::make_shared<Matrix<Value<T>>>(rows, columns)) {
  require_same_context("CsrMatrix", "its rows", rows, "its columns", columns);
}

template <class T>
CsrMatrix<T>::CsrMatrix(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays)
    : CsrMatrix(rows, columns) {
  set_csr(arrays);
}

template <class T>
CsrMatrix<T> CsrMatrix<T>::borrow(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays) {
  CsrMatrix A(rows, columns);
  take_arrays(A, arrays, Ownership::borrow);
  return A;
}

template <class T>
CsrMatrix<T> CsrMatrix<T>::borrow_constant(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays) {
  CsrMatrix A(rows, columns);
  take_arrays(A, arrays, Ownership::borrow_constant);
  return A;
}

template <class T>
CsrMatrix<T> CsrMatrix<T>::clone() const {
  const Turn turn(this->context());
  Matrix<Value<T>>& A = assembled(*this, "CsrMatrix::clone");
  A.notice_changes();
  CsrMatrix copy(A.rows(), A.columns());
  matrix_of(copy).replace(copy_of_entries(A));
  matrix_of(copy).change_hints() = A.hints();
  return copy;
}

template <class T>
void CsrMatrix<T>::set(IndexSpan rows, IndexSpan columns, std::span<const T> block) {
  note(*this, Insertion::set, rows, columns, block);
}

template <class T>
void CsrMatrix<T>::add(IndexSpan rows, IndexSpan columns, std::span<const T> block) {
  note(*this, Insertion::add, rows, columns, block);
}

template <class T>
void CsrMatrix<T>::assemble() {
  const Turn turn(this->context());
  assemble_blocks(matrix_of(*this));
}

template <class T>
void CsrMatrix<T>::set_coo_pattern(const CooPattern& pattern) {
  const Turn turn(this->context());
  Matrix<Value<T>>& A = matrix_of(*this);
  A.require_idle("CsrMatrix::set_coo_pattern");
  const Event event(A.device(), "MatSetCOOPattern");
  set_plan(A, plan_coo(A.rows(), A.columns(), pattern));
}

template <class T>
void CsrMatrix<T>::set_csr(const CsrArrays<T>& arrays) {
  take_arrays(*this, arrays, Ownership::copy);
}

template <class T>
void CsrMatrix<T>::set_bsr(const BsrArrays<T>& arrays) {
  const Turn turn(this->context());
  const auto& [offsets, columns, values, space, base, order] = arrays;
  detail::set_bsr(matrix_of(*this), {offsets, columns, values.size(), space, base}, order, inward(values));
}

template <class T>
void CsrMatrix<T>::set_values(std::span<const T> values, MemorySpace space) {
  const Turn turn(this->context());
  take_values(matrix_of(*this), inward(values), space, Insertion::set);
}

template <class T>
void CsrMatrix<T>::add_values(std::span<const T> values, MemorySpace space) {
  const Turn turn(this->context());
  take_values(matrix_of(*this), inward(values), space, Insertion::add);
}

template <class T>
void CsrMatrix<T>::set_split_csr(const SplitCsrArrays<T>& arrays) {
  const Turn turn(this->context());
  const auto& [own, other, ghosts] = arrays;
  detail::set_split_csr(matrix_of(*this), {indices_in(own), indices_in(other), ghosts},
                        {{{inward(own.values), own.space}, {inward(other.values), other.space}}});
}

template <class T>
void CsrMatrix<T>::set_split_values(std::span<const T> diagonal, std::span<const T> off_diagonal, MemorySpace space) {
  const Turn turn(this->context());
  take_split_values(matrix_of(*this), {{{inward(diagonal), space}, {inward(off_diagonal), space}}});
}

template <class T>
void CsrMatrix<T>::values_changed() {
  const Turn turn(this->context());
  read_borrowed_values(matrix_of(*this));
}

template <class T>
void CsrMatrix<T>::zero() {
  const Turn turn(this->context());
  Matrix<Value<T>>& A = matrix_of(*this);
  A.require_writable("CsrMatrix::zero");
  A.stash().reset();
  if (!A.is_assembled()) return;
  A.device().zero(A.values().data(), A.values().bytes());
  A.values_changed();
}

template <class T>
void CsrMatrix<T>::clear() {
  const Turn turn(this->context());
  matrix_of(*this).require_idle("CsrMatrix::clear");
  matrix_of(*this).replace({});
}

template <class T>
void CsrMatrix<T>::scale(T alpha) {
  const Turn turn(this->context());
  Matrix<Value<T>>& A = writable(*this, "CsrMatrix::scale");
  vector_ops<Value<T>>(A.device()).scale(A.device(), array_of(A.values()), inward(alpha));
  A.values_changed();
}

template <class T>
void CsrMatrix<T>::shift(T alpha) {
  const Turn turn(this->context());
  require_equal_layouts(*this, "CsrMatrix::shift");
  detail::shift(writable(*this, "CsrMatrix::shift"), inward(alpha));
}

template <class T>
void CsrMatrix<T>::axpy(T alpha, const CsrMatrix& B) {
  const Turn turn(this->context());
  constexpr const char* call = "CsrMatrix::axpy";
  require_same_layout(call, "the matrix's rows", this->row_layout(), "its operand's", B.row_layout());
  require_same_layout(call, "the matrix's columns", this->column_layout(), "its operand's", B.column_layout());
  Matrix<Value<T>>& A = writable(*this, call);
  assembled(B, call).notice_changes();
  merge(A, inward(alpha), matrix_of(B).entries(), Insertion::add);
}

template <class T>
void CsrMatrix<T>::scale_rows(const Vector<T>& factors) {
  const Turn turn(this->context());
  constexpr const char* call = "CsrMatrix::scale_rows";
  Matrix<Value<T>>& A = writable(*this, call);
  edit_ops<Value<T>>(A.device()).scale_rows(A.device(), A.view(), factors_of(factors, call, A.rows()));
  A.values_changed();
}

template <class T>
void CsrMatrix<T>::scale_columns(const Vector<T>& factors) {
  const Turn turn(this->context());
  constexpr const char* call = "CsrMatrix::scale_columns";
  Matrix<Value<T>>& A = writable(*this, call);
  const Value<T>* own = factors_of(factors, call, A.columns());
  this->context().agree([&] { A.halo().reserve(sizeof(T)); });
  edit_ops<Value<T>>(A.device()).scale_columns(A.device(), A.view(), {own, A.halo().run(own)});
  A.values_changed();
}

template <class T>
void CsrMatrix<T>::zero_rows(IndexSpan rows, T diagonal) {
  impose(*this, Zeroed::rows, rows, diagonal);
}

template <class T>
void CsrMatrix<T>::zero_rows(IndexSpan rows, T diagonal, const Vector<T>& x, Vector<T>& b) {
  impose(*this, Zeroed::rows, rows, diagonal, &x, &b);
}

template <class T>
void CsrMatrix<T>::zero_rows_and_columns(IndexSpan rows, T diagonal) {
  impose(*this, Zeroed::rows_and_columns, rows, diagonal);
}

template <class T>
void CsrMatrix<T>::zero_rows_and_columns(IndexSpan rows, T diagonal, const Vector<T>& x, Vector<T>& b) {
  impose(*this, Zeroed::rows_and_columns, rows, diagonal, &x, &b);
}

template <class T>
Index CsrMatrix<T>::nonzeros() const {
  return matrix_of(*this).is_assembled() ? matrix_of(*this).pattern().nonzeros : 0;
}

template <class T>
HostRows<T> CsrMatrix<T>::read_rows(Index first, Index count) const {
  const Turn turn(this->context());
  matrix_of(*this).require_assembled("CsrMatrix::read_rows");
  return detail::read_rows<T>(matrix_of(*this), first, count);
}

template <class T>
Vector<T> CsrMatrix<T>::diagonal() const {
  const Turn turn(this->context());
  require_equal_layouts(*this, "CsrMatrix::diagonal");
  const Matrix<Value<T>>& A = assembled(*this, "CsrMatrix::diagonal");
  Vector<T> result(A.rows());
  A.ops().diagonal(A, array_of(result).data);
  return result;
}

template <class T>
Real<T> CsrMatrix<T>::norm(MatrixNorm type) const {
  const Turn turn(this->context());
  return norm_of(assembled(*this, "CsrMatrix::norm"), type);
}

template <class T>
MatrixProperties CsrMatrix<T>::properties() const {
  const Turn turn(this->context());
  return assembled(*this, "CsrMatrix::properties").properties();
}

template <class T>
CsrMatrix<T> CsrMatrix<T>::transpose() const {
  const Turn turn(this->context());
  const Matrix<Value<T>>& A = assembled(*this, "CsrMatrix::transpose");
  CsrMatrix result(A.columns(), A.rows());
  matrix_of(result).replace(transposed(A.entries()));
  return result;
}

template <class T>
void CsrMatrix<T>::apply_transpose(const Vector<T>& x, Vector<T>& y) const {
  const Turn turn(this->context());
  constexpr const char* call = "CsrMatrix::apply_transpose";
  require_same_layout(call, "x", x.layout(), "the matrix's rows", this->row_layout());
  require_same_layout(call, "y", y.layout(), "the matrix's columns", this->column_layout());
  CsrMatrix(cached_transpose(assembled(*this, call)).shared_from_this()).apply(x, y);
}

template <class T>
CsrMatrix<T> CsrMatrix<T>::submatrix(IndexSpan rows, IndexSpan columns, int block_size) const {
  const Turn turn(this->context());
  Matrix<Value<T>>& A = assembled(*this, "CsrMatrix::submatrix");
  A.notice_changes();
  const auto R = selection_of<Value<T>>(A.rows(), rows, "row", block_size);
  const auto C = selection_of<Value<T>>(A.columns(), columns, "column", block_size);
  CsrMatrix result(R->rows(), C->rows());
  CachedSpgemm<Value<T>> left, right;
  matrix_of(result).replace(right(left(R->entries(), A.entries()), transposed(C->entries())));
  return result;
}

template <class T>
void CsrMatrix<T>::drop_caches() const {
  const Turn turn(this->context());
  matrix_of(*this).require_idle("CsrMatrix::drop_caches");
  matrix_of(*this).drop_caches();
}

KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_CLASS_FOR, CsrMatrix)

}  // namespace krait
