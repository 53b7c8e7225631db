// A PETSc file shows only how wide its numbers are. Eight bytes are a double or a complex float, and sixteen a complex
// double or a quad. Their bits tell which, or at least that there is doubt.
#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <string>

#include "io/options.hpp"

namespace krait::detail {

// One number of a file, as its first and its second half.
struct Halves {
  std::uint64_t high = 0, low = 0;

  auto operator<=>(const Halves&) const = default;
};

// The nearest double to an IEEE binary128 number.
double quad_as_double(Halves quad);

struct ScalarGuess {
  BinaryScalar scalar;
  std::string doubt = {};  // Empty if there is none.
};

// From some of the file's numbers, without its zeros.
ScalarGuess guess_eight_bytes(const std::set<Halves>& sample);
ScalarGuess guess_sixteen_bytes(const std::set<Halves>& sample);

}  // namespace krait::detail
