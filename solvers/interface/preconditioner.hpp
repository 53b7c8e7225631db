// The interface of a preconditioner.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/failure.hpp"
#include "exec/event_log.hpp"
#include "linalg/matrix/matrix.hpp"
#include "solvers/interface/parameters.hpp"

namespace krait::detail {

// A diagonal operator that can be fused into another kernel. With no factors it is the identity.
template <class T>
struct DiagonalScaling {
  const T* factors = nullptr;

  KRAIT_INLINE T operator()(Local i, T value) const { return factors ? factors[i] * value : value; }
  KRAIT_INLINE T undo(Local i, T value) const { return factors ? value / factors[i] : value; }
};

// An approximate inverse. Only apply() is required.
template <class T>
class Preconditioner : public LinearOperator<T> {
 public:
  using LinearOperator<T>::LinearOperator;
  explicit Preconditioner(const LinearOperator<T>& A) : LinearOperator<T>(A.columns(), A.rows()) {}

  // Collective. Takes new values of the matrix, whose pattern has stayed. Returns false, on all ranks, if it must be
  // built anew instead.
  virtual bool update(const LinearOperator<T>& /*A*/) { return false; }

  // Optional fast paths: a diagonal that methods can fuse into their kernels, an upper bound on the eigenvalues of M A,
  // and (collective) a multi-vector version of this operator that shares work between the columns.
  virtual std::optional<DiagonalScaling<T>> diagonal_scaling() const { return std::nullopt; }
  virtual std::optional<double> spectral_bound() const { return std::nullopt; }
  virtual std::shared_ptr<Preconditioner> for_multi_vectors() const { return nullptr; }

  // Collective. M^T, made from what this one has computed, or null. It holds until the next update().
  virtual std::shared_ptr<Preconditioner> transposed() { return diagonal_scaling() ? shared() : nullptr; }

  // Collective. The same, given the operator that it was built from. If that is symmetric, M serves as it is.
  std::shared_ptr<Preconditioner> for_transpose_of(const LinearOperator<T>& A) {
    return as_matrix(A) && as_matrix(A)->properties().symmetric ? shared() : transposed();
  }

  std::shared_ptr<Preconditioner> shared() {
    return std::static_pointer_cast<Preconditioner>(this->shared_from_this());
  }

  // note_solve() reports a solve's iterations and residual reduction. If updates have degraded the preconditioner, it
  // can then ask for a rebuild. Both calls recurse into nested preconditioners; needs_rebuild() is collective.
  virtual void note_solve(int iterations, double reduction) {
    for (Preconditioner* part : nested()) part->note_solve(iterations, reduction);
  }
  virtual bool needs_rebuild() const { return std::ranges::any_of(nested(), &Preconditioner::needs_rebuild); }

  // Collective. Whether CG can use it, given the operator that it was built from.
  bool is_definite_for(const LinearOperator<T>& A) const {
    return this->looks_positive_definite() || (this->traits().keeps_definiteness && A.looks_positive_definite());
  }

  void prepare() override {
    for (LinearOperator<T>* child : this->children()) child ? child->prepare() : void();
  }

  std::string type() const override { return "preconditioner"; }

 private:
  std::vector<Preconditioner*> nested() const {
    std::vector<Preconditioner*> parts;
    for (LinearOperator<T>* child : this->children()) {
      if (auto* part = dynamic_cast<Preconditioner*>(child)) parts.push_back(part);
    }
    return parts;
  }
};

// Collective. z = M r, as an event of -log_view.
template <class T>
void precondition(const LinearOperator<T>& M, const T* r, T* z) {
  const Event event(M.device(), "PCApply");
  M.apply(r, z);
}

// Whether a preconditioner may compute in a lower precision, which makes it linear only to that precision.
enum class Rounding { refused, tolerated };

template <class T>
struct PreconditionerRequest {
  const LinearOperator<T>& A;
  const OptionReader& options;
  Rounding rounding;
  const LinearOperator<T>& system = A;  // What is being solved, whose hints serve where A has none.

  // Shared ownership of A, for a preconditioner that applies it.
  std::shared_ptr<LinearOperator<T>> shared() const {
    return std::const_pointer_cast<LinearOperator<T>>(A.shared_from_this());
  }

  // Returns A as a Matrix, or throws if it is matrix-free.
  const Matrix<T>& matrix(std::string_view type) const {
    if (as_matrix(A)) return *as_matrix(A);
    throw Error("-" + options.prefix() + "pc_type " + std::string(type) +
                " needs the entries of a matrix, and this operator is " + A.type());
  }
};

// A `make` for a class whose constructor allocates and sends no message, and whose update() computes its values.
template <class Class, class T>
std::shared_ptr<Preconditioner<T>> make_and_update(const PreconditionerRequest<T>& request) {
  auto M = with_shared_errors(request.A.device(), [&] { return std::make_shared<Class>(request); });
  M->update(request.A);
  return M;
}

template <class T>
struct PreconditionerType {
  std::string_view name;
  OptionTable options = {};

  // Collective. Like update(), it throws FailedSetUp if the matrix's values do not allow the preconditioner.
  std::function<std::shared_ptr<Preconditioner<T>>(const PreconditionerRequest<T>& request)> make;

  // The option prefixes of the solvers inside it.
  std::span<const std::string_view> inner_prefixes = {};

  bool solves_directly = false;         // Multigrid then applies it only once on the coarsest level.
  bool takes_single_precision = false;  // Whether multigrid may build it from a level that is stored in floats.
  bool may_pivot_on_rounding = false;   // On a singular matrix, such a pivot adds a huge null vector to x.
  bool needs_standard_form = false;     // Build it from the StandardForm if boundary rows or scaling hide symmetry.
  bool is_users = false;
};

}  // namespace krait::detail
