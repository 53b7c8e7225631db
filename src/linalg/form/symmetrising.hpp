// Undoes a real row scaling of a Hermitian matrix: finds the factors f that make diag(f) A Hermitian.
//
// Each edge of the matrix's graph requires f[j] = f[i] a[i][j] / conj(a[j][i]). Each rank propagates this through its
// rows by breadth-first search on the host. Neighbouring ranks then exchange factors until each connected component
// derives them from a single root row.
#pragma once

#include <optional>

#include "linalg/form/rows.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

enum class Diagonal { any, positive };

// Collective. Scales each root row to size 1 with a positive diagonal. Returns nothing if two paths give different
// factors. Weak entries are ignored, so the caller must still test the result for symmetry.
template <class T>
std::optional<Buffer<double>> symmetrising_factors(const Matrix<T>& A, const Buffer<RowFacts>& facts,
                                                   const Buffer<double>& sizes, Diagonal wanted);

}  // namespace krait::detail
