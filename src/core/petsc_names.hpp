// What to tell a user who pastes an option of PETSc's that Krait does not have.
#pragma once

#include <string>
#include <string_view>

namespace krait::detail {

// Both take lower case, and return nothing for a name that they do not know. An option's name may have a prefix.
std::string advice_on_option(std::string_view name);
std::string advice_on_value(std::string_view option, std::string_view value);

}  // namespace krait::detail
