// Turns what the user named, and left unnamed, into a method.
#pragma once

#include <string_view>

#include "linalg/linear_map.hpp"
#include "solvers/settings.hpp"

namespace krait::detail {

struct Choice {
  std::string_view ksp_type;
  Variant variant;
  bool is_automatic;

  bool operator==(const Choice&) const = default;
};

// Throws if no matrix could be solved in the way that is requested.
void check(const Request& request);

// What holds for any method that the request may lead to.
Rounding rounding_for(const Request& request);

// Throws unless the operator is square, with one layout.
template <class T>
void require_square(const LinearMap<T>& A, std::string_view who);

// Collective.
template <class T>
Choice choose_method(const Request& request, const LinearMap<T>& A, const LinearMap<T>& M);

}  // namespace krait::detail
