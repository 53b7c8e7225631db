#pragma once

#include <memory>
#include <string>

#include "solvers/methods.hpp"

namespace krait::detail {

// A solver inside a preconditioner, chosen by options: a fixed number of a method's steps, with a preconditioner of its
// own. All is collective.
template <class T>
class NestedSolver {
 public:
  NestedSolver(std::shared_ptr<LinearMap<T>> A, const OptionReader& options, bool is_hermitian);

  // Comes first, and again after the matrix has new values. `scratch` is overwritten.
  void prepare(Iterate<T> scratch);

  void run(const T* b, Iterate<T>& iterate, Start start) const { smoother_->run(b, iterate, start); }

  // These are not collective.
  Stamp version() const { return std::max(A_->version(), M_->version()); }
  bool can_be_recorded() const { return M_->can_be_recorded(); }
  const std::string& options() const { return options_; }

 private:
  std::shared_ptr<LinearMap<T>> A_, M_;
  std::unique_ptr<Smoother<T>> smoother_;
  std::string options_;
};

}  // namespace krait::detail
