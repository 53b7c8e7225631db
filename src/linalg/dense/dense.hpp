// Small dense problems, on the host.
#pragma once

#include <complex>
#include <vector>

namespace krait::detail {

constexpr int most_dense_rows = 4000;

// The inverse of a row-major n x n matrix, for double or std::complex<double>. If the matrix, scaled to a unit
// diagonal, is singular to within the relative `cutoff`, the result is its pseudo-inverse plus the identity on its null
// space. It is thus nonsingular, and definite for a semidefinite matrix, as a preconditioner must be.
template <class W>
std::vector<W> regularised_inverse(const std::vector<W>& matrix, int n, double cutoff, int threads);

struct Spectrum {
  std::vector<std::complex<double>> eigenvalues;  // Sorted by real part.
  double condition = 0;                           // The largest singular value over the smallest.
};

// Of an upper Hessenberg matrix, stored by columns.
Spectrum spectrum_of(const std::vector<std::complex<double>>& hessenberg, int n);

// A step of CG: p = z + beta p, and x += alpha p.
struct CgStep {
  double alpha;
  double beta;
};
constexpr int most_logged_steps = 4096;

// The spectrum of the Lanczos tridiagonal matrix that CG's coefficients define.
Spectrum spectrum_of(const std::vector<CgStep>& steps);

}  // namespace krait::detail
