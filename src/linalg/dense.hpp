// Small dense problems, on the host.
#pragma once

#include <complex>
#include <utility>
#include <vector>

namespace krait::detail {

constexpr int most_dense_rows = 4000;

// The inverse of a row-major n x n matrix, for double or std::complex<double>. With the diagonal scaled to 1,
// directions that the matrix shrinks by more than `cutoff` count as its null space, and the result leaves them as they
// are. So it is regular, and definite for a semidefinite matrix, as a preconditioner must be.
template <class Wide>
std::vector<Wide> regular_inverse(const std::vector<Wide>& matrix, int n, double cutoff);

// The least and the greatest eigenvalue of a symmetric tridiagonal matrix that is not empty.
std::pair<double, double> extreme_eigenvalues(const std::vector<double>& diagonal, const std::vector<double>& beside);

}  // namespace krait::detail
