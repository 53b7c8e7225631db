// Finds a system among the members of an archive. The SuiteSparse collection calls the matrix NAME/NAME.mtx or
// NAME/NAME.rb, its right-hand side NAME/NAME_b.mtx, and whatever else belongs to it NAME/NAME_*.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/archive.hpp"

namespace krait::detail {

struct ChosenMembers {
  Member main;  // The matrix, or the vector.
  std::optional<Member> rhs;
  std::string warning;  // Names the matrices and vectors that do not belong to the main one.
};

// Throws, with a list of the members, unless just one is the likeliest.
ChosenMembers choose_members(const std::string& archive, std::vector<Member> members, bool wants_vector);

}  // namespace krait::detail
