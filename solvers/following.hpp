#pragma once

#include <memory>

#include "core/option_table.hpp"
#include "linalg/linear_map.hpp"
#include "solvers/settings.hpp"

namespace krait::detail {

// The preconditioner that -pc_type names, for a matrix that may change. It is built by prepare(), and refreshed or
// built anew by follow_matrix(). Not collective.
template <class T>
std::shared_ptr<LinearMap<T>> following(std::shared_ptr<LinearMap<T>> matrix, const OptionReader& options,
                                        Rounding rounding);

}  // namespace krait::detail
