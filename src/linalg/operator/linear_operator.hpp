#pragma once

#include <algorithm>
#include <krait/operator.hpp>
#include <memory>
#include <string>
#include <vector>

#include "exec/runtime.hpp"
#include "linalg/operator/hints.hpp"
#include "linalg/operator/stamp.hpp"

namespace krait::detail {

// What a solver must know about an operator's apply(). The traits of its parts add up to those of the whole.
struct OperatorTraits {
  bool keeps_definiteness = false;  // It is Hermitian and definite if the matrix that it was built from is.
  bool needs_host = false;          // It allocates, waits or computes on the host, so a Loop cannot record it.
  bool is_nonlinear = false;        // For example, an inner solve to a tolerance.
  bool has_lower_precision = false;
  bool launches_many_kernels = false;
  bool misses_cudss = false;  // It holds large factors on the host, beside a GPU.

  void operator+=(const OperatorTraits& part) {
    keeps_definiteness &= part.keeps_definiteness;
    needs_host |= part.needs_host;
    is_nonlinear |= part.is_nonlinear;
    has_lower_precision |= part.has_lower_precision;
    launches_many_kernels |= part.launches_many_kernels;
    misses_cudss |= part.misses_cudss;
  }
};

// An operator on arrays in back-end memory: a matrix, a user's function, or a preconditioner.
template <class T>
class LinearOperator : public std::enable_shared_from_this<LinearOperator<T>> {
 public:
  LinearOperator(const Layout& rows, const Layout& columns) : rows_(rows), columns_(columns) {}
  LinearOperator(const LinearOperator&) = delete;
  LinearOperator& operator=(const LinearOperator&) = delete;
  virtual ~LinearOperator() = default;

  // Collective. y = A x, for arrays that do not overlap. It may write y even behind a closed gate.
  virtual void apply(const T* x, T* y) const = 0;

  // Collective. Call it before apply(). It does everything that allocates or can fail.
  virtual void prepare() {}

  // The operators that apply() applies. traits() and version() take them into account, and skip null ones.
  virtual std::vector<LinearOperator*> children() const { return {}; }

  // The traits without the children's. They must be the same on all ranks.
  virtual OperatorTraits own_traits() const { return {}; }

  // Collective. Whether it is known to be Hermitian, and shows no sign of being indefinite.
  virtual bool looks_positive_definite() const { return false; }

  // The matrix whose values determine this operator, if there is one.
  virtual Matrix<T>* source_matrix() const { return nullptr; }

  // For messages and -ksp_view: one word, such as "csr", and any further lines.
  virtual std::string type() const = 0;
  virtual std::string describe() const { return {}; }

  const Layout& rows() const { return rows_; }
  const Layout& columns() const { return columns_; }
  Local local_rows() const { return static_cast<Local>(rows_.local_size()); }
  Device& device() const { return device_of(rows_.context()); }

  OperatorTraits traits() const {
    OperatorTraits all = own_traits();
    for (const LinearOperator* child : children()) all += child ? child->traits() : all;
    return all;
  }

  // Rises whenever solvers must be set up again, for example because apply() would launch different kernels.
  Stamp version() const {
    Stamp latest = version_;
    for (const LinearOperator* child : children()) latest = std::max(latest, child ? child->version() : 0);
    return latest;
  }

  const Hints<T>& hints() const { return hints_; }
  const Subspace<T>& null_space() const { return hints_.null_space; }
  const Subspace<T>& near_null_space() const { return hints_.near_null_space; }

  // Solvers that were set up with the old hints become stale.
  Hints<T>& change_hints() {
    advance_version();
    hints_version_ = version_;
    return hints_;
  }

  Stamp hints_version() const { return hints_version_; }

  // Marks the operator as in use by a solve, during which callbacks must not change it.
  class Hold {
   public:
    explicit Hold(const LinearOperator& held) : held_(held) { ++held.holds_; }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { --held_.holds_; }

   private:
    const LinearOperator& held_;
  };

  bool is_held() const { return holds_ > 0; }

 protected:
  void advance_version() { version_ = new_stamp(); }

 private:
  Layout rows_;
  Layout columns_;
  Hints<T> hints_;
  Stamp version_ = new_stamp(), hints_version_ = 0;
  mutable int holds_ = 0;
};

template <class T>
const std::shared_ptr<LinearOperator<Value<T>>>& operator_of(const Operator<T>& A) {
  A.row_layout();  // Throws if it was moved from.
  return Access::impl(A);
}

}  // namespace krait::detail
