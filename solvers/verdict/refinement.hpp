// Iterative refinement around a Krylov method: while x misses the tolerance, the method runs again from the true
// residual. This class decides, after each such pass, which x to keep and whether to go on.
#pragma once

#include <functional>
#include <optional>

#include "solvers/interface/outcome.hpp"
#include "solvers/verdict/tolerance.hpp"

namespace krait::detail {

class Refinement {
 public:
  // How a pass ended.
  struct Pass {
    Reason reason;
    Reading tried;      // The x that this pass found.
    Reading kept;       // The better of that x and the previous one.
    bool may_converge;  // False below -ksp_min_it.
    bool may_go_on;     // False at -ksp_max_it.
  };

  // is_sound() is Check::is_sound for the kept x.
  Refinement(const Tolerance& tolerance, const Reading& start, std::function<bool()> is_sound)
      : tolerance_(tolerance), is_sound_(std::move(is_sound)), least_(start) {}

  bool prefers(Reason reason, const Reading& tried, const Reading& before) const;

  // Returns whether the solve is over, and if so sets outcome.reason.
  bool ends_after(const Pass& pass, Outcome& outcome);

  // A safety factor on the next pass's target, which tightens after each fruitless pass.
  double margin() const { return 0.5 * std::pow(0.1, fruitless_); }

 private:
  void count(const Pass& pass);
  std::optional<Reason> reason_to_end(const Pass& pass, Outcome& outcome) const;

  const Tolerance& tolerance_;
  std::function<bool()> is_sound_;
  Reading least_;  // Of each norm so far.
  int passes_ = 0;
  int fruitless_ = 0;
  std::optional<Reason> claim_;    // The reason of the latest pass that converged.
  std::optional<Reason> failure_;  // The reason of the first pass that failed.
};

}  // namespace krait::detail
