#pragma once

#include "exec/hash.hpp"
#include "exec/scalar.hpp"
#include "executor.hpp"
#include "kernels/csr.hpp"
#include "kernels/structure.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
Structure survey(Executor& exec, const CsrView<T>& A);

// Bit for bit. Unlike a survey, this allocates nothing.
template <class T>
bool is_exactly_hermitian(Executor& exec, const CsrView<T>& A);

// A hash of the entry that cancels with that of its conjugate transpose. The sum over a Hermitian matrix is 0, and over
// any other it is 0 with a chance of 2^-64. So symmetry is tested in one pass, with no search for transposed entries.
template <class T>
KRAIT_INLINE std::uint64_t asymmetry(Local row, Local column, T value) {
  if (value == T{} || (row == column && value == conj(value))) return 0;
  const T upper_value = (row <= column ? value : conj(value)) + T{};  // The sum turns a part that is -0 into 0.
  const std::uint64_t hash =
      mix_in(mix_bits(std::uint64_t(smaller(row, column)) << 32 | std::uint64_t(larger(row, column))), upper_value);
  return row <= column ? hash : -hash;
}

}  // namespace krait::detail::KRAIT_BACKEND
