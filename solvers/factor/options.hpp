// The options and checks that all factorisations share.
#pragma once

#include <string>
#include <string_view>

#include "solvers/factor/ordering.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

OptionTable factor_options();

Ordering ordering_from(const OptionReader& options, Ordering usual);

// A matrix with a null space has a zero last pivot, so it is shifted by default.
Shift shift_from(const OptionReader& options, Shift usual, bool has_null_space);

// The shift for lu, cholesky and ilut, which apply it from the start and do not retry.
double first_shift(const OptionReader& options, bool has_null_space);

// Collective.
template <class T>
void require_finite(const Matrix<T>& A) {
  if (!is_finite(max_norm(A.device(), {array_of(A.values())}))) throw FailedSetUp({Failure::Cause::not_finite});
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
