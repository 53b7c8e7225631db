#pragma once

#include <string>

#include "core/failure.hpp"

namespace krait::detail {

// What happened, with no full stop.
std::string finding_of(const Failure& failure);

// The same as a sentence, followed by what to try.
std::string message_for(const Failure& failure);

}  // namespace krait::detail
