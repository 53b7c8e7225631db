// Small dense problems, on the host.
#pragma once

#include <complex>
#include <vector>

namespace krait::detail {

constexpr int most_dense_rows = 4000;

// The inverse of a row-major n x n matrix, for double or std::complex<double>. With the diagonal scaled to 1,
// directions that the matrix shrinks by more than `cutoff` count as its null space, and the result leaves them as they
// are. So it is regular, and definite for a semidefinite matrix, as a preconditioner must be.
template <class W>
std::vector<W> regular_inverse(const std::vector<W>& matrix, int n, double cutoff);

struct Spectrum {
  std::vector<std::complex<double>> eigenvalues;  // By rising real part.
  double condition = 0;                           // The largest singular value over the smallest.
};

// Of an n x n matrix.
Spectrum spectrum_of(const std::vector<std::complex<double>>& matrix, int n);

// A step of CG: p = z + beta p, and x += alpha p.
struct CgStep {
  double alpha;
  double beta;
};
constexpr int most_logged_steps = 4096;

// Of Lanczos's tridiagonal matrix, which these coefficients spell.
Spectrum spectrum_of(const std::vector<CgStep>& steps);

}  // namespace krait::detail
