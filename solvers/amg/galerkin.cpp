#include "solvers/amg/galerkin.hpp"

#include "exec/event_log.hpp"
#include "exec/scalar_list.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// Where one coarse unknown covers a whole body that floats, its row is nothing but rounding, and no smoother may divide
// by that. It gets the diagonal that it would have had without the cancellation.
template <class T>
void mend_vanished_rows(const Joined<T>& restriction, const Exchange& halo, const CsrView<T>& A,
                        const Entries<T>& coarse) {
  Executor& exec = restriction.exec();
  const CsrView<T> R = restriction.view();
  const Buffer<T> diagonals = make_buffer<T>(exec, R.cols);
  T* diagonal = diagonals.data();
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local i) { diagonal[i] = A.at(i, i); });
  fill_ghosts(exec, halo, diagonals);
  const MatrixView<T> C = coarse.view();
  for_each_team(
      exec, R, KRAIT_LAMBDA(const Team& team, Local i) {
        const T whole = team.sum<T>(R.offsets[i], R.offsets[i + 1],
                                    [&](Offset k) { return abs2(R.values[k]) * diagonal[R.columns[k]]; });
        const Offset place = team.leads() ? C.diagonal_place(i) : -1;
        if (place >= 0 && abs(C.values[place]) < 200 * epsilon<T> * abs(whole)) C.values[place] = whole;
      });
}

}  // namespace

template <class T>
Entries<T> Galerkin<T>::operator()(const Entries<T>& R, const Joined<T>& A, const Entries<T>& P) {
  const Event event(A.exec(), "MGGalerkin");
  const Joined<T> restriction = joined(R);
  Joined<T> product = joined(P);
  if (!pattern_) right_ = plan_product(A, product);
  // On several ranks, the next plan remembers the order of these columns, and only a sorted one is sure to repeat.
  product = multiply(right_, A, product, A.exec().comm().size() == 1 ? ColumnOrder::any : ColumnOrder::rising);
  if (!pattern_) left_ = plan_product(restriction, product);
  product = multiply(left_, restriction, product);
  Entries<T> coarse = pattern_ ? split(std::move(product), pattern_) : split(std::move(product));
  pattern_ = coarse.pattern;
  mend_vanished_rows(restriction, R.pattern->halo, A.view(), coarse);
  return coarse;
}

#define KRAIT_INSTANTIATE(T) template class Galerkin<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
