// Turns what the user named, and left unnamed, into a Krylov method. ladder.hpp does so for the preconditioner.
#pragma once

#include <string_view>
#include <vector>

#include "solvers/interface/methods.hpp"
#include "solvers/verdict/equations.hpp"
#include "solvers/verdict/tolerance.hpp"

namespace krait::detail {

struct Choice {
  std::string_view ksp_type;
  Variant variant;
  bool is_automatic;  // Krait chose it or its preconditioner, so the true residual must meet the tolerance.
  bool estimates_spectrum = false;

  bool operator==(const Choice&) const = default;
};

// Throws if no matrix could be solved in the way that is requested.
void check(const Request& request);

// What holds for any method that the request may lead to.
Rounding rounding_for(const Request& request);

// Of the method that is named, or nothing.
Needs needs_of(const Request& request);

// What is done to the system before methods get it.
template <class T>
Treatment treatment_for(const Request& request, const Settings& settings, const Operators<T>& operators,
                        bool has_own_test);

// How the x of a solve is checked.
Rigour rigour_for(const Request& request, const Settings& settings, const Choice& choice, bool has_own_test);

// Throws unless the operator is square, with one layout.
template <class T>
void require_square(const LinearOperator<T>& A, std::string_view who);

// Throws unless the method can take such an operator.
template <class T>
void require_shape(const Request& request, const LinearOperator<T>& A);

// Collective. The method, and what to turn to if the matrix proves not to be what it seemed.
template <class T>
std::vector<Choice> choose_methods(const Request& request, const LinearOperator<T>& A, const LinearOperator<T>& M);

}  // namespace krait::detail
