#pragma once

#include <memory>

#include "core/option_table.hpp"
#include "linalg/operator/linear_operator.hpp"
#include "solvers/interface/settings.hpp"

namespace krait::detail {

// The preconditioner that -pc_type must name, for a matrix that may change. It is built by prepare(), and refreshed or
// built anew by follow_matrix(). Not collective.
template <class T>
std::shared_ptr<LinearOperator<T>> following(std::shared_ptr<LinearOperator<T>> matrix, const OptionReader& options,
                                             Rounding rounding);

// -pc_type, with those of its options that were given, and the same under each fixed inner prefix, such as sub_.
std::string spelled_preconditioner(const OptionReader& options);

}  // namespace krait::detail
