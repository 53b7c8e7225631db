// Measures the x of one solve against its tolerance, whichever method found it.
#pragma once

#include "solvers/verdict/equations.hpp"
#include "solvers/verdict/tolerance.hpp"

namespace krait::detail {

// All but the questions is collective.
template <class T>
class Check {
 public:
  Check(Equations<T>& equations, const Settings& settings, Rigour rigour, Task<T> task, Scratch<T> scratch)
      : equations_(equations),
        b_(task.b),
        tolerance_(settings, rigour, yardstick_for(settings, rigour, task.x, scratch)) {}

  Equations<T>& equations() const { return equations_; }
  const Tolerance& tolerance() const { return tolerance_; }
  double b_norm() const { return b_norm_; }

  // No x stands for zero. A null pointer cannot, since a rank with no rows has one.
  using Point = std::optional<const T*>;

  // Leaves b - A x in r. The rounding is found if x misses the tolerance, or never.
  enum class Depth { verdict, norms };
  Reading read(Point x, Array<T> r, Depth depth = Depth::verdict) const;

  // The same, with the rounding in any case.
  Reading read_in_full(const T* x, Array<T> r) const;

  // Makes that residual a method's right-hand side: without what no correction could remove, and presolved.
  void prepare(const Reading& reading, Point x, Array<T> r) const;

  // Whether an x whose residual is all rounding is a good one. One that has run off along a null space is not.
  bool is_sound(const Reading& reading, Array<T> x, const LinearOperator<T>& M, std::optional<Pc> type,
                Scratch<T> scratch) const;

 private:
  Yardstick yardstick_for(const Settings& settings, Rigour rigour, Array<T> x, Scratch<T> scratch);
  Norms residual_once_imposed(Point guess, Scratch<T> scratch) const;

  bool is_null_vector(Array<T> x, Scratch<T> scratch) const;

  Equations<T>& equations_;
  Array<T> b_;
  Norms plain_b_;  // With no unknown fixed.
  double b_norm_ = 0;
  Tolerance tolerance_;
};

}  // namespace krait::detail
