#include "solvers/amg/classical.hpp"

#include "exec/event_log.hpp"
#include "exec/hash.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/algebra/multiply.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// A fine point k as its neighbours see it: a weighted mean of its coarse neighbours and of the one who looks, whose
// weight, the `share`, is that of a typical fine neighbour. A point with no coarse neighbour is all share.
template <class T>
Joined<T> direct_interpolation(const Joined<T>& matrix, const StrengthView<T>& strength, const Index* number,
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
Joined<T> relaxation(const Joined<T>& matrix, const StrengthView<T>& strength, const Index* number, const T* shares) {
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
Joined<T> classical_interpolation(const Joined<T>& A, const Exchange& halo, const StrengthView<T>& strength,
                                  const Index* coarse_number, const Layout& coarse, const amg::Coarsening& how) {
  Executor& exec = A.exec();
  const Event event(exec, "MGInterpolation");
  const Buffer<T> shares = make_buffer<T>(exec, A.block.cols);
  Joined<T> P = direct_interpolation(A, strength, coarse_number, shares.data());
  renumber(P, coarse, coarse_number);
  fill_ghosts(exec, halo, shares);
  for (int step = 0; step < how.smoothing_steps; ++step) {
    P = multiply(relaxation(A, strength, coarse_number, step == 0 ? shares.data() : nullptr), P);
    P = truncated(std::move(P), how.most_entries);
  }
  return P;
}

template <class T>
Joined<T> truncated(Joined<T> matrix, int most_entries) {
  Executor& exec = matrix.exec();
  if (most_entries == 0) return matrix;
  const Event event(exec, "MGTruncate");
  const CsrView<T> P = matrix.view();
  const Buffer<Index> global_indices = global_columns(matrix), least_ranks = make_buffer<Index>(exec, P.rows);
  const Buffer<T> factors = make_buffer<T>(exec, P.rows);
  Index *global = global_indices.data(), *least_rank = least_ranks.data();
  T* factor = factors.data();
  // Equal weights are ranked by chance, so that no direction is favoured.
  const Index first = matrix.rows.first();
  const auto rank = KRAIT_LAMBDA(Local i, Offset k) {
    const std::uint32_t chance = std::uint32_t(global[P.columns[k]] ^ (first + i)) * 0x9e3779b1U;
    return Index(rounded_size(float(abs(P.values[k]))) << 32 | chance);
  };
  for_each_team(
      exec, P, KRAIT_LAMBDA(const Team& team, Local i) {
        const Offset begin = P.offsets[i], end = P.offsets[i + 1];
        Index least = 0;
        T scale{1};
        if (end - begin > most_entries) {
          least = top<Index>;
          for (int taken = 0; taken < most_entries; ++taken) {
            least = team.sum<Largest<Index>>(
                            begin, end, [&](Offset k) { return Largest<Index>{rank(i, k) < least ? rank(i, k) : -1}; })
                        .value;
          }
          const auto sums = team.sum<Sums<T, 2>>(begin, end, [&](Offset k) {
            return Sums<T, 2>{P.values[k], rank(i, k) >= least ? P.values[k] : T{}};
          });
          if (abs(sums[1]) > Real<T>(0.1) * abs(sums[0])) scale = sums[0] / sums[1];
        }
        if (!team.leads()) return;
        least_rank[i] = least;
        factor[i] = scale;
      });
  return select<T>(
      matrix, KRAIT_LAMBDA(Local i, Offset k) { return rank(i, k) >= least_rank[i]; },
      KRAIT_LAMBDA(Local i, Offset k) { return P.values[k] * factor[i]; });
}

#define KRAIT_INSTANTIATE(T)                                                                                          \
  template Joined<T> classical_interpolation(const Joined<T>&, const Exchange&, const StrengthView<T>&, const Index*, \
                                             const Layout&, const amg::Coarsening&);                                  \
  template Joined<T> truncated(Joined<T>, int);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
