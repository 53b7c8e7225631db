// Jacobi, and l1-Jacobi (Baker, Falgout, Kolev and Yang, 2011), which divides by each row's sum of magnitudes with the
// diagonal's sign. As in PETSc, a zero divisor is replaced by 1.
#include "exec/event_log.hpp"
#include "solvers/interface/preconditioner.hpp"
#include "team_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr OptionSpec jacobi_table[] = {
    {"pc_jacobi_type", OptionSpec::Type::choice, "diagonal", "What each row is divided by.",
     parameter::jacobi_divisor.choices},
    {"pc_jacobi_abs", OptionSpec::Type::flag, "false", "Leave out the diagonal's sign, which makes it definite."},
};

template <class T>
class Jacobi final : public Preconditioner<T> {
 public:
  explicit Jacobi(const PreconditionerRequest<T>& request)
      : Preconditioner<T>(request.matrix("jacobi")),
        sums_rows_(request.options.choice(jacobi_table, parameter::jacobi_divisor) == JacobiDivisor::row_l1_norm),
        is_positive_(request.options.get(jacobi_table, "pc_jacobi_abs").flag()),
        inverse_(request.A.device(), request.A.local_rows(), "the Jacobi preconditioner") {}

  bool update(const LinearOperator<T>& source) override {
    const MatrixView<T> A = as_matrix(source)->view();
    Executor& exec = executor(source.device());
    T* inverse = inverse_.data();
    const bool is_positive = is_positive_;
    if (!sums_rows_) {
      exec.for_each(
          A.rows,
          KRAIT_LAMBDA(Local i) { inverse[i] = inverse_or_one(is_positive ? T(abs(A.diagonal(i))) : A.diagonal(i)); });
      return true;
    }
    for_each_team(
        exec, A.local, KRAIT_LAMBDA(const Team& team, Local i) {
          Real<T> sum =
              team.sum<Real<T>>(A.local.offsets[i], A.local.offsets[i + 1], [&](Offset k) { return abs(A.values[k]); });
          if (!team.leads()) return;
          if (const Local at = A.remote_row(i); at >= 0) {
            for (Offset k = A.remote.offsets[at]; k < A.remote.offsets[at + 1]; ++k)
              sum += abs(A.values[A.local.entries + k]);
          }
          inverse[i] = inverse_or_one(is_positive ? T(sum) : sign(A.diagonal(i)) * sum);
        });
    return true;
  }

  KRAIT_INLINE static T inverse_or_one(T d) { return d == T{} ? T{1} : T{1} / d; }

  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }
  bool looks_positive_definite() const override { return is_positive_; }

  void apply(const T* x, T* y) const override {
    const T* d = inverse_.data();
    note_bytes(this->device(), passes<T>(3, inverse_.size()));
    executor(this->device())
        .for_each(
            this->local_rows(), KRAIT_LAMBDA(Local i) { y[i] = d[i] * x[i]; });
  }

  std::optional<DiagonalScaling<T>> diagonal_scaling() const override { return DiagonalScaling<T>{inverse_.data()}; }
  std::optional<double> spectral_bound() const override {
    return sums_rows_ && !is_positive_ ? std::optional(1.0) : std::nullopt;
  }

 private:
  bool sums_rows_;
  bool is_positive_;
  Buffer<T> inverse_;
};

}  // namespace

template <class T>
PreconditionerType<T> jacobi() {
  return {
      .name = "jacobi", .options = jacobi_table, .make = make_and_update<Jacobi<T>, T>, .takes_single_precision = true};
}

KRAIT_INSTANTIATE_FUNCTION(jacobi)

}  // namespace krait::detail::KRAIT_BACKEND
