#include "solvers/multigrid/coarsening/classical.hpp"

#include "exec/event_log.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/spgemm/spgemm.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// A fine point k as its neighbours see it: a weighted mean of its coarse neighbours and of the one who looks, whose
// weight, the `share`, is that of a typical fine neighbour. A point with no coarse neighbour is all share.
template <class T>
GhostedCsr<T> direct_interpolation(const GhostedCsr<T>& matrix, const StrengthView<T>& strength, const Index* number,
                                   T* shares) {
  Executor& exec = matrix.exec();
  const CsrView<T> A = matrix.view();
  const Buffer<T> inverse_totals = make_buffer<T>(exec, A.rows);
  T* inverse_total = inverse_totals.data();
  for_each_team(
      exec, A, KRAIT_LAMBDA(const Team& team, Local i) {
        const auto sums = team.sum<Sums<T, 3>>(A.offsets[i], A.offsets[number[i] < 0 ? i + 1 : i], [&](Offset k) {
          if (!strength.is_strong(i, k)) return Sums<T, 3>{};
          return number[A.columns[k]] >= 0 ? Sums<T, 3>{A.values[k], T{}, T{}} : Sums<T, 3>{T{}, A.values[k], T{1}};
        });
        if (!team.leads()) return;
        const T coarse = sums[0], fine = sums[1] / larger(real(sums[2]), Real<T>{1});
        inverse_total[i] = coarse + fine == T{} ? T{} : T{1} / (coarse + fine);
        shares[i] = fine * inverse_total[i];
      });
  return select<T>(
      matrix,
      KRAIT_LAMBDA(Local i, Offset k) {
        return number[i] >= 0 ? A.columns[k] == i : number[A.columns[k]] >= 0 && strength.is_strong(i, k);
      },
      KRAIT_LAMBDA(Local i, Offset k) { return number[i] >= 0 ? T{1} : A.values[k] * inverse_total[i]; });
}

// Solves each fine row for its unknown, with the weak couplings, and the shares of the strong ones, on the diagonal.
template <class T>
GhostedCsr<T> relaxation(const GhostedCsr<T>& matrix, const StrengthView<T>& strength, const Index* number,
                         const T* shares) {
  Executor& exec = matrix.exec();
  const CsrView<T> A = matrix.view();
  const Buffer<T> factors = make_buffer<T>(exec, A.rows);
  T* factor = factors.data();
  for_each_team(
      exec, A, KRAIT_LAMBDA(const Team& team, Local i) {
        const T diagonal = team.sum<T>(A.offsets[i], A.offsets[number[i] < 0 ? i + 1 : i], [&](Offset k) {
          if (!strength.is_strong(i, k)) return A.values[k];
          return shares ? A.values[k] * shares[A.columns[k]] : T{};
        });
        // Far from diagonal dominance, next to nothing may be left.
        if (team.leads())
          factor[i] = real(diagonal * strength.factors[i]) < Real<T>(-0.01) ? T{-1} / diagonal : strength.factors[i];
      });
  return select<T>(
      matrix, KRAIT_LAMBDA(Local i, Offset k) { return number[i] >= 0 ? A.columns[k] == i : strength.is_strong(i, k); },
      KRAIT_LAMBDA(Local i, Offset k) { return number[i] >= 0 ? T{1} : A.values[k] * factor[i]; });
}

}  // namespace

template <class T>
GhostedCsr<T> classical_prolongation(const GhostedCsr<T>& A, const Exchange& halo, const StrengthView<T>& strength,
                                     const Index* coarse_number, const Layout& coarse, const amg::Coarsening& how) {
  Executor& exec = A.exec();
  const Event event(exec, "MGInterpolation");
  const Buffer<T> shares = make_buffer<T>(exec, A.block.cols);
  GhostedCsr<T> P = direct_interpolation(A, strength, coarse_number, shares.data());
  exec.comm().share_errors([&] { renumber(P, coarse, coarse_number); });
  P = truncated(std::move(P), 32);  // A hub's row would be copied into each of its neighbours'.
  fill_ghosts(exec, halo, shares);
  for (int step = 0; step < how.smoothing_steps; ++step) {
    P = spgemm(relaxation(A, strength, coarse_number, step == 0 ? shares.data() : nullptr), std::move(P));
    P = truncated(std::move(P), how.most_entries);
  }
  return P;
}

#define KRAIT_INSTANTIATE(T)                                                                                   \
  template GhostedCsr<T> classical_prolongation(const GhostedCsr<T>&, const Exchange&, const StrengthView<T>&, \
                                                const Index*, const Layout&, const amg::Coarsening&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
