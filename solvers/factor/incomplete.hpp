// ILU, ICC, DILU and SOR: preconditioners that are two triangular solves on each rank's diagonal block.
#pragma once

#include <memory>
#include <string_view>

#include "solvers/factor/factor_ops.hpp"
#include "solvers/factor/options.hpp"

namespace krait::detail {

// Describes a factorisation whose pattern does not depend on the values.
struct Recipe {
  std::string_view name;
  Elimination elimination;
  Shift shift = Shift::none;
  bool is_coloured = false;
  bool is_hermitian = false;  // Whether the matrix must be Hermitian.
};

// Collective. Unless the rule is SOR's, it reads factor_options().
template <class T>
std::shared_ptr<Preconditioner<T>> incomplete_factors(const PreconditionerRequest<T>& request, const Recipe& recipe);

HostPattern downloaded(const BlockPattern& block);
BlockPattern uploaded(Device& device, const HostPattern& pattern);

}  // namespace krait::detail
