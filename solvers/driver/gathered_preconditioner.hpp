#pragma once

#include "solvers/driver/preconditioner_slot.hpp"

namespace krait::detail {

// Collective. Whether the drivers of groups can do alone what the spec asks for. Registered methods need every rank,
// and without cuDSS a direct solver is quicker on all the ranks' cores.
template <class T>
bool suits_drivers(const SolverSpec& spec, const LinearOperator<T>& source);

// Collective. A preconditioner on the drivers' GPUs, for a method that runs on all ranks. Each application moves r and
// z.
template <class T>
std::shared_ptr<Preconditioner<T>> gathered_preconditioner(Matrix<T>& A, const SolverSpec& spec, Rounding rounding);

}  // namespace krait::detail
