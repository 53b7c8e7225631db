// Classical coarsening: PMIS picks the coarse points (De Sterck, Yang and Heys, 2006), and the others interpolate from
// them by "ext+e", in the form of a matrix product (Li, Sjögreen and Yang, 2021).
#include "exec/event_log.hpp"
#include "solvers/multigrid/coarsening/coarsening.hpp"
#include "solvers/multigrid/coarsening/graph.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// Approximates a fine point k, for a row that depends on it, by a weighted mean of k's coarse neighbours and that row's
// own unknown. The latter's weight, `share`, is that of a mean fine neighbour, or 1 if k has no coarse neighbour.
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
        // Far from diagonal dominance, the lumped diagonal can nearly cancel.
        if (team.leads())
          factor[i] = real(diagonal * strength.factors[i]) < Real<T>(-0.01) ? T{-1} / diagonal : strength.factors[i];
      });
  return select<T>(
      matrix, KRAIT_LAMBDA(Local i, Offset k) { return number[i] >= 0 ? A.columns[k] == i : strength.is_strong(i, k); },
      KRAIT_LAMBDA(Local i, Offset k) { return number[i] >= 0 ? T{1} : A.values[k] * factor[i]; });
}

// Each step reaches one coupling further. Aggressive coarsening needs two.
template <class T>
GhostedCsr<T> classical_prolongation(const GhostedCsr<T>& A, const Exchange& halo, const StrengthView<T>& strength,
                                     const Index* coarse_number, const Layout& coarse, int steps, int most_entries) {
  Executor& exec = A.exec();
  const Event event(exec, "MGInterpolation");
  const Buffer<T> shares = make_buffer<T>(exec, A.block.cols);
  GhostedCsr<T> P = direct_interpolation(A, strength, coarse_number, shares.data());
  exec.comm().share_errors([&] { renumber(P, coarse, coarse_number); });
  P = truncated(std::move(P), 32);  // A hub's row would be copied into each of its neighbours'.
  fill_ghosts(exec, halo, shares);
  for (int step = 0; step < steps; ++step) {
    P = spgemm(relaxation(A, strength, coarse_number, step == 0 ? shares.data() : nullptr), std::move(P));
    P = truncated(std::move(P), most_entries);
  }
  return P;
}

template <class T>
class Classical final : public Coarsening<T> {
 public:
  explicit Classical(const amg::Parameters& parameters)
      : parameters_(parameters),
        aggressive_levels_(parameters.integer_or("pc_gamg_aggressive_coarsening", 0)),
        most_entries_(parameters.integer_or("pc_gamg_interpolation_entries", parameters.facts.is_hermitian ? 4 : 2)) {}

  std::optional<Transfers<T>> coarsen(const GhostedCsr<T>& A, const Exchange& halo, int level) override {
    const int distance = level < aggressive_levels_ ? 2 : 1;
    const double threshold = parameters_.threshold(level).value_or(parameters_.usual_relative_threshold());
    const Strength<T> strength = strength_of(A, halo, {Measure::negative, threshold});
    const Roots roots = choose_roots(graph_of(A, halo, strength.view, Merits::influence), distance);
    const std::optional<Layout> coarse = coarse_layout(A.rows, roots.counts, 1, parameters_);
    if (!coarse) return std::nullopt;
    return symmetric_transfers(
        classical_prolongation(A, halo, strength.view, roots.numbers.data(), *coarse, distance, most_entries_));
  }

  std::string describe() const override {
    return parameters_.as_option("pc_gamg_aggressive_coarsening", aggressive_levels_);
  }

 private:
  const amg::Parameters& parameters_;
  int aggressive_levels_, most_entries_;
};

}  // namespace

template <class T>
std::unique_ptr<Coarsening<T>> classical(const Matrix<T>& /*finest*/, const amg::Parameters& parameters) {
  return std::make_unique<Classical<T>>(parameters);
}

KRAIT_INSTANTIATE_FUNCTION(classical)

}  // namespace krait::detail::KRAIT_BACKEND
