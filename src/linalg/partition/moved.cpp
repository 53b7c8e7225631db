#include "linalg/partition/moved.hpp"

#include "linalg/spgemm/selection.hpp"

namespace krait::detail {
namespace {

constexpr const char* of_moved_rows = "a repartitioned matrix";

template <class T>
std::shared_ptr<Matrix<T>> product(const Matrix<T>& left, const Matrix<T>& right) {
  return matrix_with(CachedSpgemm<T>()(left.entries(), right.entries()));
}

}  // namespace

template <class T>
Move<T>::Move(const Layout& from, std::vector<Index> rows)
    : rows_(std::make_shared<const std::vector<Index>>(std::move(rows))),
      R_(selection<T>(Layout::from_local_size(from.context(), std::ssize(*rows_), from.block_size()), from, *rows_)),
      R_transposed_(transposed_selection(*R_)) {}

template <class T>
MovedMatrix<T>::MovedMatrix(const Move<T>& move, const Matrix<T>& A)
    : move_(move), A_(A), B_(std::make_shared<Matrix<T>>(move.to(), move.to())) {
  follow_values();
  B_->set_users_rows([rows = move.rows()](Index row) { return (*rows)[row]; });
  B_->change_hints() = {moved(A.null_space()), moved(A.near_null_space()), moved(A.hints().fields),
                        moved(A.hints().grids)};
  if (const auto& [gradient, extents] = A.hints().edges; gradient)
    B_->change_hints().edges = {product(move.there(), *gradient), moved(extents)};
}

// Only the finest grid's unknowns move.
template <class T>
std::vector<GridTransfer<T>> MovedMatrix<T>::moved(std::vector<GridTransfer<T>> grids) const {
  if (grids.empty()) return grids;
  auto& [P, R] = grids.front();
  P = product(move_.there(), *P);
  if (R) R = product(*R, move_.back());
  return grids;
}

template <class T>
void MovedMatrix<T>::follow_values() {
  if (of_values_ == A_.values_version()) return;
  B_->update(right_(left_(move_.there().entries(), A_.entries()), move_.back().entries()));
  of_values_ = A_.values_version();
}

template <class T>
Subspace<T> MovedMatrix<T>::moved(const Subspace<T>& space) const {
  if (!space.owner) return {};
  const std::size_t stride = padded_stride(B_->local_rows());
  std::shared_ptr<Buffer<T>> vectors;
  A_.device().comm().share_errors(
      [&] { vectors = std::make_shared<Buffer<T>>(A_.device(), stride * space.basis.size(), of_moved_rows); });
  Subspace<T> result{{}, vectors};
  for (const T* vector : space.basis) {
    T* place = vectors->data() + stride * result.basis.size();
    move_.there().apply(vector, place);
    result.basis.push_back(place);
  }
  return result;
}

// Each row's field travels as a vector's entry would.
template <class T>
std::vector<FieldRows> MovedMatrix<T>::moved(const std::vector<FieldRows>& fields) const {
  if (fields.empty()) return {};
  Device& device = A_.device();
  std::vector<FieldRows> result;
  Buffer<T> before, after;
  device.comm().share_errors([&] {
    std::vector<T> numbers(A_.local_rows());
    for (const FieldRows& field : fields) {
      result.push_back({field.name, {}, field.block_size});
      for (const Local row : field.rows) numbers[row] = Real<T>(result.size());
    }
    before = Buffer<T>(device, numbers, of_moved_rows);
    after = Buffer<T>(device, B_->local_rows(), of_moved_rows);
  });
  move_.there().apply(before.data(), after.data());
  for (Local row = 0; const T number : after.download()) {
    if (number != T{}) result[std::size_t(real(number)) - 1].rows.push_back(row);
    ++row;
  }
  // Only the matrix's own nodes are sure to have stayed whole.
  for (FieldRows& field : result) {
    if (field.block_size > A_.rows().block_size()) field.block_size = 1;
  }
  return result;
}

KRAIT_INSTANTIATE_CLASS(Move)
KRAIT_INSTANTIATE_CLASS(MovedMatrix)

}  // namespace krait::detail
