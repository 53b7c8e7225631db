#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solvers/interface/preconditioner.hpp"
#include "solvers/multigrid/parameters.hpp"

namespace krait::detail::amg {

// The part of a multigrid preconditioner that has no kernels: its view, and the decision when to rebuild.
template <class T>
class Hierarchy : public Preconditioner<T> {
 public:
  Hierarchy(const LinearOperator<T>& A, Parameters parameters)
      : Preconditioner<T>(A), parameters_(std::move(parameters)) {}

  std::string describe() const override;
  void note_solve(int iterations, double reduction) override;
  bool needs_rebuild() const override { return has_decayed_ || Preconditioner<T>::needs_rebuild(); }

  // Makes the next change of values rebuild the hierarchy.
  void give_up() { is_worth_keeping_ = false; }

  // Level 0 is the finest. The last two are collective, and give copies.
  int levels() const { return static_cast<int>(sizes_.size()); }
  virtual Entries<T> matrix(int level) const = 0;
  virtual Entries<T> prolongation(int level) const = 0;

 protected:
  // Collective.
  void add_level(const Pattern& pattern, std::string solver);

  // Counts an update with new values, and returns whether it can keep the prolongations.
  bool keeps_prolongation(const MatrixFacts& facts);

  Parameters parameters_;
  std::string of_coarsening_;  // The coarsening's options, for the view.
  std::size_t bytes_ = 0;      // On all ranks.

 private:
  struct Size {
    Index rows;
    Index nonzeros;
    int ranks;
    std::string solver;
  };

  std::vector<Size> sizes_;
  std::optional<double> iterations_a_digit_;  // Of a solve before any refresh.
  int refreshes_ = 0;
  bool has_decayed_ = false;
  bool is_worth_keeping_ = true;
};

}  // namespace krait::detail::amg
