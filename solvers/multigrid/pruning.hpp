#pragma once

#include <memory>
#include <optional>

#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Both are collective.

// A without the entries that are zero, or only the rounding error of both their row's and their column's diagonal.
// Couplings between ranks all stay.
template <class T>
Entries<T> pruned(const Matrix<T>& A);

// A's values on a pattern that pruned() has given; or none, on all ranks, if an entry outside it now matters.
template <class T>
std::optional<Entries<T>> pruned_again(const Matrix<T>& A, std::shared_ptr<const Pattern> pattern);

}  // namespace krait::detail::KRAIT_BACKEND
