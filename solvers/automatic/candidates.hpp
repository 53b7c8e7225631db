// The preconditioners that Krait tries when none is named, and when it drops one; docs/choosing.md gives the rules.
#pragma once

#include <vector>

#include "solvers/automatic/costs.hpp"
#include "solvers/interface/operators.hpp"

namespace krait::detail {

struct Candidate {
  enum class Kind {
    usual,
    cheap,      // It has no set-up and a short recurrence, and may take many iterations to get going.
    threshold,  // Threshold ILU.
    direct,
  };

  Defaults options;  // For -pc_type and what goes with it.
  Kind kind = Kind::usual;

  bool operator==(const Candidate&) const = default;
};

// One or more candidates, in the order to try them. All but size() is collective.
template <class T>
class Candidates {
 public:
  // Lists the candidates for the source's present values. Returns whether the list has changed.
  bool follow(const SolverSpec& spec, const Operators<T>& operators, bool is_saddle_point);

  std::size_t size() const { return list_.size(); }
  const Candidate& at(std::size_t k);

  // Whether candidate k, which is running this method, should make way for the next.
  bool should_drop(std::size_t k, Ksp method, Pc preconditioner, bool was_misjudged, const Course& course);

 private:
  void order_factorisations();
  double seconds_for(Candidate::Kind kind);

  std::vector<Candidate> by_rules_{1}, list_{1};
  std::optional<Costs<T>> costs_;
  Stamp costs_of_ = 0;
};

// Collective. For solvers with no fallback. Fills in a missing -pc_type with the first candidate that needs none.
template <class T>
SolverSpec with_first_candidate(const SolverSpec& spec, const LinearOperator<T>& source);

}  // namespace krait::detail
