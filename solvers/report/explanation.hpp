#pragma once

#include <string>

#include "solvers/verdict/diagnosis.hpp"

namespace krait::detail {

// Collective. What went wrong, the evidence, and what to try; empty if nothing did.
template <class T>
std::string explain(const Solve<T>& solve);

// A few words on why a method was given up.
std::string remark_on(const Outcome& outcome);

}  // namespace krait::detail
