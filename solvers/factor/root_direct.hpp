#pragma once

#include "solvers/factor/direct.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

constexpr Index most_gathered_entries = 50000000;

// Collective. A direct solver on the host of rank 0, to which the matrix and each right-hand side are sent.
template <class T>
std::shared_ptr<Preconditioner<T>> root_direct_solver(const PreconditionerRequest<T>& request,
                                                      DirectRequest::Kind kind);

}  // namespace krait::detail
