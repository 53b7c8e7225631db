// Checks the true residual of a solution against the tolerance, independently of the method.
#pragma once

#include "solvers/verdict/equations.hpp"
#include "solvers/verdict/tolerance.hpp"

namespace krait::detail {

// All but the accessors is collective.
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

  // std::nullopt means x = 0. A null pointer cannot mean that, since x is null on a rank with no rows.
  using Point = std::optional<const T*>;

  // Sets r = b - A x. With Depth::verdict, it also estimates the rounding error if x misses the tolerance.
  enum class Depth { verdict, norms };
  Reading read(Point x, Array<T> r, Depth depth = Depth::verdict) const;

  // Like read(), but always estimates the rounding error.
  Reading read_in_full(const T* x, Array<T> r) const;

  // Turns r into the next pass's right-hand side: drops rounding noise and the null-space part, and scales the rows.
  void prepare(const Reading& reading, Point x, Array<T> r) const;

  // For a residual at rounding level: whether x is accurate, rather than dominated by a huge null vector.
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
