// Finds the factors f that make diag(f) A Hermitian, where rows of a Hermitian matrix were multiplied by real numbers.
//
// f[j] = f[i] a[i][j] / conj(a[j][i]) along any path of the matrix's graph. Each rank follows that through its own
// rows, on the host, and neighbours then pass the factors on until all that is connected has them from one root.
#pragma once

#include <optional>

#include "linalg/form/rows.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

enum class Diagonal { any, positive };

// Collective. A root's row gets the size 1 and a positive diagonal. There are no factors if two paths disagree; but
// weak entries are not looked at, so the result has still to be tested.
template <class T>
std::optional<Buffer<double>> symmetrising_factors(const Matrix<T>& A, const Buffer<RowFacts>& facts,
                                                   const Buffer<double>& sizes, Diagonal wanted);

}  // namespace krait::detail
