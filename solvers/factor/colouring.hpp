// Multicolour ordering, and the other parts of FactorOps that depend on the sparsity pattern alone.
#pragma once

#include "executor.hpp"
#include "solvers/factor/factor_ops.hpp"

namespace krait::detail::KRAIT_BACKEND {

PatternGaps gaps_in(Executor& exec, const BlockView& A);
Buffer<Offset> diagonal_places(Executor& exec, const BlockView& A);

// The colours are the same on every back end.
FactorPattern in_colour_order(Executor& exec, FactorPattern factor_pattern);

}  // namespace krait::detail::KRAIT_BACKEND
