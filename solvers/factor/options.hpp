// What all factorisations share: their options, and their way to fail.
#pragma once

#include <string>
#include <string_view>

#include "solvers/factor/ordering.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

OptionTable factor_options();

Ordering ordering_from(const OptionReader& options, Ordering usual);

// The last pivot of a matrix with a null space is zero, so that is shifted unless the options say otherwise.
Shift shift_from(const OptionReader& options, Shift usual, bool has_null_space);

// For the factorisations that pivot, and so shift at once or never.
double first_shift(const OptionReader& options, bool has_null_space);

// The first sentence is "-pc_type NAME `what`".
[[noreturn]] void fail_to_factor(const OptionReader& options, std::string_view pc_type, const std::string& what);

// Collective.
template <class T>
void require_finite(const Matrix<T>& A, const OptionReader& options, std::string_view pc_type) {
  if (!is_finite(max_norm(A.device(), {array_of(A.values())})))
    fail_to_factor(options, pc_type, "met a NaN or an infinity.");
}

// Collective.
template <class T>
void require_hermitian(const Matrix<T>& A, const OptionReader& options, std::string_view pc_type,
                       std::string_view instead) {
  if (A.properties().hermitian) return;
  const std::string option = "-" + options.prefix() + "pc_type ";
  throw Error(option + std::string(pc_type) + " needs a " + (is_complex<T> ? "Hermitian" : "symmetric") +
              " matrix, and this one is not; use " + option + std::string(instead));
}

}  // namespace krait::detail
