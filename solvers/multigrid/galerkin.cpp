#include "solvers/multigrid/galerkin.hpp"

#include "exec/event_log.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// The diagonal, followed by uninitialised room for `ghosts` ghost values.
template <class T>
Buffer<T> diagonal_of(const GhostedCsr<T>& matrix, Local ghosts) {
  const CsrView<T> A = matrix.view();
  Buffer<T> diagonals = make_buffer<T>(matrix.exec(), A.rows + ghosts);
  T* diagonal = diagonals.data();
  matrix.exec().for_each(
      A.rows, KRAIT_LAMBDA(Local i) { diagonal[i] = A.at(i, i); });
  return diagonals;
}

// If one coarse unknown covers a whole floating body (one with no Dirichlet condition), its row of R A P cancels to
// rounding error, which a smoother must not divide by. Its diagonal is replaced by that of R diag(A) R^H.
template <class T>
void fix_cancelled_diagonals(const GhostedCsr<T>& restriction, const Exchange& halo, const Buffer<T>& diagonals,
                             const Entries<T>& coarse) {
  Executor& exec = restriction.exec();
  const CsrView<T> R = restriction.view();
  const T* diagonal = diagonals.data();
  fill_ghosts(exec, halo, diagonals);
  const MatrixView<T> C = coarse.view();
  for_each_team(
      exec, R, KRAIT_LAMBDA(const Team& team, Local i) {
        const T whole = team.sum<T>(R.offsets[i], R.offsets[i + 1],
                                    [&](Offset k) { return abs2(R.values[k]) * diagonal[R.columns[k]]; });
        const Offset place = team.leads() ? C.diagonal_place(i) : -1;
        if (place < 0) return;
        if (abs(C.values[place]) < 200 * epsilon<T> * abs(whole)) C.values[place] = whole;
        // A mode that its aggregate is too small to hold has a zero row, which no smoother could invert.
        if (whole == T{} && R.length(i) > 0 && C.values[place] == T{})
          C.values[place] = diagonal[R.columns[R.offsets[i]]];
      });
}

}  // namespace

template <class T>
Entries<T> Galerkin<T>::operator()(Entries<T> R, GhostedCsr<T> A, Entries<T> P) {
  const Event event(A.exec(), "MGGalerkin");
  const std::shared_ptr<const Pattern> of_restriction = R.pattern;
  // Only sorted rows show their tiles.
  const ColumnOrder order = P.pattern->columns.block_size() > 1 ? ColumnOrder::rising : ColumnOrder::any;
  GhostedCsr<T> product = spgemm(right_, A, ghosted(std::move(P)), order);
  const Buffer<T> diagonal = diagonal_of(A, of_restriction->remote.cols);
  A.block = {}, A.values = {};
  const GhostedCsr<T> restriction = ghosted(std::move(R));
  product = spgemm(left_, restriction, std::move(product));
  Entries<T> coarse = pattern_ ? split(std::move(product), pattern_) : split(std::move(product));
  pattern_ = coarse.pattern;
  fix_cancelled_diagonals(restriction, of_restriction->halo, diagonal, coarse);
  return coarse;
}

KRAIT_INSTANTIATE_CLASS(Galerkin)

}  // namespace krait::detail::KRAIT_BACKEND
