// The linear system as the user wrote it, and the presolved form that the methods solve.
#pragma once

#include <optional>

#include "linalg/form/standard_form.hpp"
#include "solvers/interface/operators.hpp"
#include "solvers/interface/solver_spec.hpp"
#include "solvers/verdict/null_vectors.hpp"

namespace krait::detail {

enum class Treatment {
  least_squares,  // No row has to hold exactly.
  as_written,
  fixed_first,  // Rows that fix an unknown are solved before the method starts.
  standard,     // In addition, the method works on the StandardForm.
};

template <class T>
Treatment treatment_for(const SolverSpec& spec, const Settings& settings, const Operators<T>& operators) {
  if (spec.needs() == Needs::adjoint) return Treatment::least_squares;
  const bool chooses = !spec.method || (!spec.preconditioner && operators.source);
  const bool norms_are_users =
      settings.has_own_test() || spec.norm == NormType::none || spec.wants_spectrum || settings.test == Checking::petsc;
  if (!spec.presolves.value_or(chooses && !norms_are_users)) return Treatment::as_written;

  // A preconditioner of the user's is made for the matrix as it is written.
  const bool is_built_in = operators.source && as_matrix(*operators.source) && !about(spec.preconditioner).is_users;
  return is_built_in ? Treatment::standard : Treatment::fixed_first;
}

// All but the accessors is collective.
template <class T>
class Equations {
 public:
  explicit Equations(Operators<T> written) : written_(std::move(written)) {}

  // Brings the analysis and the standard form up to date with the matrix. Call it before each solve.
  void follow(Treatment treatment);

  // Call it next. It does the analysis that needs products: the null space, or a matrix-free operator's row sizes.
  void probe(Scratch<T> scratch, bool is_checked);

  // Call it after a failed solve. Returns whether it found more null vectors, which the next Check will use.
  bool find_floating_parts() {
    return treatment_ != Treatment::least_squares && null_vectors_.find_floating_parts(*for_methods().A);
  }

  const LinearOperator<T>& written() const { return *written_.A; }
  Operators<T> for_methods() const;
  const RowForm<T>& form() const { return form_; }
  const std::optional<StandardForm<T>>& standard() const { return standard_; }
  const NullVectors<T>& null_vectors() const { return null_vectors_; }

  // Whether methods solve anything but the system as it is written.
  bool is_presolved() const { return standard_ || (treatment_ >= Treatment::fixed_first && form_.has_fixed_rows()); }

  // A line for -ksp_view, if so.
  std::string describe() const;

  // r = b - A x, from the CSR arrays, so that a fault in a private copy cannot pass for convergence.
  void residual(Array<T> b, const T* x, T* r) const;

  // Estimates the residual's rounding error, eps (|b| + |A| |x|). The result is stored in spare(0).
  Array<T> rounding(Array<T> b, const T* x, const T* r);

  // Solves each row that fixes an unknown for that one. `scratch` is overwritten.
  void impose(Array<T> b, T* x, T* scratch) const;

  // See RowForm. It overwrites spare(0).
  double norm_without_penalties(const T* b, const Norms& of_b);

  // Applies the standard form's row factors to a residual.
  void scale(T* r) const;

  // A work vector as long as b.
  Array<T> spare(std::size_t which = 0);

 private:
  void follow_matrix(Treatment treatment);
  void standardise();
  Device& device() const { return written_.A->device(); }

  Operators<T> written_;
  const Matrix<T>* matrix_ = as_matrix(*written_.A);
  Treatment treatment_ = Treatment::as_written;
  std::optional<Stamp> followed_;
  bool is_probed_ = false;
  RowForm<T> form_;
  std::optional<StandardForm<T>> standard_;
  std::optional<StandardForm<T>> standard_source_;  // Of a preconditioner's matrix that is not A.
  NullVectors<T> null_vectors_;
  std::array<std::optional<Buffer<T>>, 2> further_spares_;
};

}  // namespace krait::detail
