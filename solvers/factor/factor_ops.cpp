// Numeric ILU, DILU and SOR as a pair of triangular factors, and the solves with them (Saad, Iterative Methods for
// Sparse Linear Systems, chapters 10 and 12). FactorView::eliminate is the elimination of one row.
#include "solvers/factor/factor_ops.hpp"

#include <optional>

#include "exec/event_log.hpp"
#include "kernels/split_factors.hpp"
#include "solvers/factor/colouring.hpp"
#include "sweep_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr const char* purpose = "incomplete factors";

// Factorisation and triangular solves in multicolour ordering, with one kernel per colour.
template <class T>
class ColouredSweeps {
 public:
  ColouredSweeps(Executor& exec, const BlockView& F, const std::vector<Local>& starts)
      : exec_(exec), starts_(starts), factors_(exec, F) {}

  void eliminate(const FactorView<T>& F, Updates updates) {
    for (std::size_t colour = 1; colour < colours(); ++colour) {
      const Local first = starts_[colour];
      exec_.for_each(
          starts_[colour + 1] - first, KRAIT_LAMBDA(Local at) { F.eliminate(first + at, updates); });
    }
  }

  void take(const FactorView<T>& F) { factors_.take(F); }

  // Solves in place. The forward sweep skips the first colour, whose rows of L are empty.
  void solve(T* x) const {
    const SplitView<T> F = factors_.view();
    for (std::size_t colour = 1; colour < colours(); ++colour) {
      const Local first = starts_[colour];
      for_each_team(
          exec_, share_of(F.L, colour),
          KRAIT_LAMBDA(const Team& team, Local at) { F.forward(team, first + at, x, x); });
    }
    for (std::size_t colour = colours(); colour-- > 0;) {
      const Local first = starts_[colour];
      for_each_team(
          exec_, share_of(F.U, colour), KRAIT_LAMBDA(const Team& team, Local at) { F.backward(team, first + at, x); });
    }
  }

  std::size_t colours() const { return starts_.size() - 1; }

 private:
  // Estimates one colour's rows and entries, from which for_each_team chooses its team size.
  BlockView share_of(BlockView triangle, std::size_t colour) const {
    const Local rows = starts_[colour + 1] - starts_[colour];
    triangle.entries = static_cast<Offset>(std::int64_t{triangle.entries} * rows / triangle.rows);
    triangle.rows = rows;
    return triangle;
  }

  Executor& exec_;
  const std::vector<Local>& starts_;
  SplitFactors<T> factors_;
};

template <class T>
class TriangularFactors final : public Factors<T> {
 public:
  using R = Real<T>;

  TriangularFactors(Executor& exec, FactorPattern factor_pattern, Scales<R> scales)
      : exec_(exec),
        skeleton_(std::move(factor_pattern)),
        scales_(std::move(scales)),
        pattern_(skeleton_.pattern.view()),
        diagonal_(diagonal_places(exec, pattern_)),
        permuted_(exec, skeleton_.new_rows.size(), purpose) {
    if (skeleton_.colour_starts.empty()) {
      ordered_.emplace(exec, pattern_);
    } else {
      coloured_.emplace(exec, pattern_, skeleton_.colour_starts);
    }
  }

  Pivots factor(const T* given, const Elimination& how) override {
    const Buffer<T> values(exec_, pattern_.entries, purpose);
    const Buffer<R> diagonal_sizes(exec_, pattern_.rows, purpose);
    const FactorView<T> F{pattern_, diagonal_.data(), values.data()};
    load(given, F, R(how.shift), diagonal_sizes.data());
    if (how.rule == Elimination::Rule::sor) {
      relax(F, R(how.omega), how.sweep);
    } else if (coloured_) {
      coloured_->eliminate(F, how.rule == Elimination::Rule::ilu ? Updates::all : Updates::diagonal);
    } else {
      ordered_.value().eliminate(F);
    }
    const Pivots pivots = inspect(F, diagonal_sizes.data(), R(how.zero_pivot), how.sign);
    if (pivots.first_bad.value >= pattern_.rows) take(F.values);
    return pivots;
  }

  void take(T* values) override {
    const FactorView<T> F{pattern_, diagonal_.data(), values};
    coloured_ ? coloured_->take(F) : ordered_.value().take(F);
  }

  // Both permutations loop in the matrix's ordering, so a GPU's accesses stay contiguous within each colour.
  void solve(const T* b, T* x) const override {
    note_bytes(exec_, double(pattern_.entries) * (sizeof(T) + sizeof(Local)) + passes<T>(4, pattern_.rows));
    T* y = permuted_.data();
    if (ordered_ && !y) return ordered_->solve(b, x);
    const Local* new_rows = skeleton_.new_rows.data();
    const Local* new_columns = skeleton_.new_columns.size() > 0 ? skeleton_.new_columns.data() : new_rows;
    const R *row_scales = scales_.rows.data(), *column_scales = scales_.columns.data();
    note_bytes(exec_, passes<T>(4, pattern_.rows) + passes<Local>(2, pattern_.rows));
    exec_.for_each(
        pattern_.rows, KRAIT_LAMBDA(Local i) { y[new_rows[i]] = row_scales ? row_scales[i] * b[i] : b[i]; });
    coloured_ ? coloured_->solve(y) : ordered_.value().solve(y, y);
    exec_.for_each(
        pattern_.rows,
        KRAIT_LAMBDA(Local j) { x[j] = column_scales ? column_scales[j] * y[new_columns[j]] : y[new_columns[j]]; });
  }

  const FactorPattern& factor_pattern() const override { return skeleton_; }

  std::string describe() const override {
    return coloured_ ? std::to_string(coloured_->colours()) + " colours" : OrderedSweeps<T>::description;
  }

  void load(const T* given, const FactorView<T>& F, R shift, R* diagonal_sizes) const {
    const Offset* places = skeleton_.places.data();
    exec_.for_each(
        F.entries, KRAIT_LAMBDA(Offset k) {
          F.values[k] = !places ? given[k] : places[k] < 0 ? T{} : given[places[k]];
        });
    exec_.for_each(
        F.rows, KRAIT_LAMBDA(Local row) {
          diagonal_sizes[row] = abs(F.values[F.diagonal[row]] = F.values[F.diagonal[row]] + T(shift));
        });
  }

  // Symmetric SOR from a zero guess is a solve with the factors (I + omega L / D) and (D / omega + U) / (2 - omega). A
  // forward sweep omits U, a backward one omits L, and both omit the divisor.
  void relax(const FactorView<T>& F, R omega, Sweep sweep) const {
    const R of_upper = sweep == Sweep::symmetric ? 1 / (2 - omega) : 1;
    for_each_team(
        exec_, F, KRAIT_LAMBDA(const Team& team, Local row) {
          team.each(F.offsets[row], F.offsets[row + 1], [&](Offset k) {
            if (k > F.diagonal[row]) F.values[k] *= sweep == Sweep::forward ? 0 : of_upper;
            if (k >= F.diagonal[row]) return;
            F.values[k] = sweep == Sweep::backward ? T{} : omega * F.values[k] / F.values[F.diagonal[F.columns[k]]];
          });
        });
    exec_.for_each(
        F.rows, KRAIT_LAMBDA(Local row) { F.values[F.diagonal[row]] *= of_upper / omega; });
  }

  Pivots inspect(const FactorView<T>& F, const R* diagonal_sizes, R zero_pivot, int sign) const {
    return exec_.reduce<Pivots>(
        F.rows, KRAIT_LAMBDA(Local row) {
          const T pivot = F.values[F.diagonal[row]];
          R scale = sign == 0 ? diagonal_sizes[row] : 0;
          for (Offset k = F.diagonal[row] + 1; sign != 0 && k < F.offsets[row + 1]; ++k) scale += abs(F.values[k]);
          const bool is_good = (sign == 0 ? abs(pivot) : sign * real(pivot)) > zero_pivot * scale && is_finite(pivot);
          return Pivots{{is_good ? top<Local> : row}, real(pivot) > 0 ? 1 : 0};
        });
  }

 private:
  Executor& exec_;
  FactorPattern skeleton_;
  Scales<R> scales_;
  BlockView pattern_;
  Buffer<Offset> diagonal_;
  Buffer<T> permuted_;
  std::optional<OrderedSweeps<T>> ordered_;
  std::optional<ColouredSweeps<T>> coloured_;
};

template <class T>
class Ops final : public FactorOps<T> {
 public:
  PatternGaps gaps(Device& device, const BlockView& A) const override { return gaps_in(executor(device), A); }

  BlockSizes sizes(Device& device, const CsrView<T>& A, int sign) const override {
    Executor& exec = executor(device);
    return exec.reduce<BlockSizes>(
        A.rows, KRAIT_LAMBDA(Local row) {
          BlockSizes found;
          double excess = 0;
          for (Offset k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
            found.largest += {abs(A.values[k])};
            excess += A.columns[k] == row ? -sign * real(A.values[k]) : abs(A.values[k]);
          }
          found.excess += {excess};
          return found;
        });
  }

  FactorPattern coloured(Device& device, FactorPattern factor_pattern) const override {
    return in_colour_order(executor(device), std::move(factor_pattern));
  }

  std::unique_ptr<Factors<T>> make(Device& device, FactorPattern factor_pattern,
                                   Scales<Real<T>> scales) const override {
    return std::make_unique<TriangularFactors<T>>(executor(device), std::move(factor_pattern), std::move(scales));
  }
};

}  // namespace

KRAIT_FOR_EACH_SCALAR(KRAIT_PROVIDE_TABLE_FOR, FactorOps, Ops)

}  // namespace krait::detail::KRAIT_BACKEND
