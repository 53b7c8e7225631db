#pragma once

#include <krait/context.hpp>
#include <string>

#include "core/option_table.hpp"

namespace krait::detail {

// The options that code gives a Solver or a Preconditioner. Throws unless all are a solver's, with good values.
OptionStore checked_solver_options(const Options& options);

// Collective. Throws unless all ranks give a solver the same options.
void require_same_solver_options(const Context& context, const Options& options);

// Collective. Also the same prefix, and the same run-time options under it.
void require_same_solver_options(const Context& context, const Options& defaults, const std::string& prefix);

// Those under the context's. Answers -help, once for each prefix.
OptionReader solver_option_reader(const Context& context, const Options& defaults, const std::string& prefix);

}  // namespace krait::detail
