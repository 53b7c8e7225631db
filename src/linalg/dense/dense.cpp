#include "linalg/dense/dense.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <algorithm>

#include "core/no_traps.hpp"
#include "exec/hash.hpp"
#include "exec/scalar.hpp"

namespace krait::detail {
namespace {

template <class W>
using Dense = Eigen::Matrix<W, Eigen::Dynamic, Eigen::Dynamic>;
template <class W>
using DenseLu = Eigen::PartialPivLU<Dense<W>>;

constexpr Eigen::Index side = 128;  // Of a block.

// In [-1, 1).
double pseudo_random(Eigen::Index at) { return double(mix_bits(std::uint64_t(at) + 1) >> 11U) * 0x1p-52 - 1; }

// An orthonormal basis, without the directions in which the columns are no longer than `least`.
template <class W>
Dense<W> basis_of(const Dense<W>& columns, double least = -1) {
  const Eigen::ColPivHouseholderQR<Dense<W>> qr(columns);
  const Eigen::Index rank = (qr.matrixQR().diagonal().cwiseAbs().array() > least).count();
  return qr.householderQ() * Dense<W>::Identity(columns.rows(), rank);
}

// The left and right singular vectors for the singular values below `small`, by inverse iteration on a block that is
// widened until it holds them all.
template <class W>
std::pair<Dense<W>, Dense<W>> null_spaces(const DenseLu<W>& lu, double small) {
  const Eigen::Index n = lu.rows();
  const auto left_of = [&](const Dense<W>& right) { return basis_of<W>(lu.adjoint().solve(right)); };
  for (Eigen::Index width = std::min<Eigen::Index>(n, 8);; width = std::min(n, 4 * width)) {
    Dense<W> right =
        Dense<W>::NullaryExpr(n, width, [n](Eigen::Index i, Eigen::Index j) { return pseudo_random(j * n + i); });
    for (const double least : {-1.0, 1 / small}) right = basis_of<W>(lu.solve(left_of(right)), least);
    if (right.cols() == 0) return {right, right};
    if (right.cols() < width || width == n) return {left_of(right), right};
  }
}

// Substitution by blocks, of which those outside a sparse matrix's envelope are zero, and skipped. Threads share out
// blocks of columns, which are the same for any number of them.
template <class W>
void solve_in_place(const DenseLu<W>& lu, Eigen::Map<Dense<W>> B, int threads) {
  const Eigen::Index n = lu.rows(), blocks = (n + side - 1) / side;
  const auto block_of = [&](auto& matrix, Eigen::Index i, Eigen::Index j) {
    return matrix.block(i * side, j * side, std::min(side, n - i * side), std::min(side, n - j * side));
  };
  B = lu.permutationP() * B;
#pragma omp parallel for num_threads(threads) if (blocks > 1)
  for (Eigen::Index column = 0; column < blocks; ++column) {
    const NoTraps no_traps;
    const auto subtract = [&](Eigen::Index i, Eigen::Index j) {
      const auto factor = block_of(lu.matrixLU(), i, j);
      if ((factor.array() != W{}).any()) block_of(B, i, column).noalias() -= factor * block_of(B, j, column);
    };
    for (Eigen::Index i = 0; i < blocks; ++i) {
      for (Eigen::Index j = 0; j < i; ++j) subtract(i, j);
      block_of(lu.matrixLU(), i, i).template triangularView<Eigen::UnitLower>().solveInPlace(block_of(B, i, column));
    }
    for (Eigen::Index i = blocks - 1; i >= 0; --i) {
      for (Eigen::Index j = i + 1; j < blocks; ++j) subtract(i, j);
      block_of(lu.matrixLU(), i, i).template triangularView<Eigen::Upper>().solveInPlace(block_of(B, i, column));
    }
  }
}

template <class W>
Eigen::Index bandwidth_of(const Dense<W>& A) {
  Eigen::Index band = 0;
  for (Eigen::Index j = 0; j < A.cols(); ++j) {
    const Eigen::Index above = std::max<Eigen::Index>(0, j - band),
                       below = std::max<Eigen::Index>(0, A.rows() - j - band - 1);
    if (A.col(j).head(above).cwiseAbs().sum() + A.col(j).tail(below).cwiseAbs().sum() == 0) continue;
    for (Eigen::Index i = 0; i < A.rows(); ++i) band = A(i, j) == W{} ? band : std::max(band, std::abs(i - j));
  }
  return band;
}

// Gaussian elimination on columns, with partial pivoting, which at most doubles the band. `inverse` starts as the
// identity.
template <class W>
void invert_banded(Dense<W> A, Eigen::Index band, Eigen::Map<Dense<W>> inverse) {
  const Eigen::Index n = A.rows();
  for (Eigen::Index k = 0; k < n; ++k) {
    const Eigen::Index end = std::min(n, k + band + 1), length = std::min(n - k, 2 * band + 1);
    Eigen::Index pivot = 0;
    A.row(k).segment(k, end - k).cwiseAbs2().maxCoeff(&pivot);
    if (pivot > 0) A.col(k).swap(A.col(k + pivot)), inverse.col(k).swap(inverse.col(k + pivot));
    for (Eigen::Index j = k + 1; j < end; ++j) {
      const W factor = A(k, j) / A(k, k);
      A.col(j).segment(k, length) -= factor * A.col(k).segment(k, length);
      inverse.col(j).head(end) -= factor * inverse.col(k).head(end);
    }
  }
  for (Eigen::Index k = n - 1; k >= 0; --k) {
    Eigen::Index count = std::min(n - k - 1, 2 * band);
    while (count > 0 && A(k + count, k) == W{}) --count;
    inverse.col(k).noalias() -= inverse.middleCols(k + 1, count) * A.col(k).segment(k + 1, count);
    inverse.col(k) *= W{1} / A(k, k);
  }
}

template <class Matrix>
double one_norm(const Matrix& A) {
  return A.cwiseAbs().colwise().sum().template maxCoeff<Eigen::PropagateNaN>();
}

}  // namespace

template <class W>
std::vector<W> regularised_inverse(const std::vector<W>& matrix, int n, double cutoff, int threads) {
  // Eigen reads the rows as columns. So all this works on the transpose, whose inverse is stored as the result's rows.
  const Eigen::Map<const Dense<W>> given(matrix.data(), n, n);
  std::vector<W> result(matrix.size(), std::numeric_limits<double>::quiet_NaN());
  if (n == 0 || !std::isfinite(given.cwiseAbs().template maxCoeff<Eigen::PropagateNaN>())) return result;

  // A row with a negligible diagonal is scaled by its largest entry instead.
  Eigen::VectorXd scale(n);
  for (int i = 0; i < n; ++i) {
    const double largest = given.col(i).cwiseAbs().maxCoeff(), diagonal = std::abs(given(i, i));
    scale[i] = largest == 0 ? 1 : 1 / std::sqrt(diagonal > cutoff * largest ? diagonal : largest);
  }
  const auto scaled = [&](const auto& X) { return scale.asDiagonal() * X * scale.asDiagonal(); };

  Dense<W> A = scaled(given);
  Eigen::Map<Dense<W>> inverse(result.data(), n, n);
  if (const Eigen::Index band = n <= side ? bandwidth_of(A) : n; 3 * band < n) {
    const NoTraps no_traps;
    invert_banded(A, band, inverse.setIdentity());
    if (one_norm(A) * one_norm(inverse) * cutoff < 1) {
      inverse = scaled(inverse);
      return result;
    }
  }

  // A pivot far below rounding would spoil the deflated solve. A change of the diagonal at that level prevents it.
  DenseLu<W> lu(A);
  if (!(lu.matrixLU().diagonal().cwiseAbs().minCoeff() > epsilon<W>)) {
    for (int i = 0; i < n; ++i) A(i, i) += epsilon<W> * (5 + 3 * pseudo_random(i));
    lu.compute(A);
  }
  inverse.setIdentity();
  if (lu.rcond() > cutoff) {
    solve_in_place(lu, inverse, threads);
  } else {
    // A deflated solve (Chan, 1984): only what lies in the range goes in, and the null space is taken out of the
    // result.
    const auto [left, right] = null_spaces(lu, cutoff * std::max(1.0, A.colwise().norm().maxCoeff()));
    const Dense<W> onto_left = left * left.adjoint();
    inverse -= onto_left;
    solve_in_place(lu, inverse, threads);
    inverse -= right * (right.adjoint() * inverse).eval();
    inverse += (std::real(A.trace()) < 0 ? -1.0 : 1.0) * onto_left;
  }
  inverse = scaled(inverse);
  return result;
}

Spectrum spectrum_of(const std::vector<CgStep>& steps) {
  const Eigen::Index n = std::ssize(steps);
  if (n == 0) return {};
  Eigen::VectorXd diagonal(n), beside(n - 1);
  for (Eigen::Index i = 0; i < n; ++i) {
    diagonal[i] = 1 / steps[i].alpha + (i == 0 ? 0 : steps[i].beta / steps[i - 1].alpha);
    if (i > 0) beside[i - 1] = std::sqrt(steps[i].beta) / steps[i - 1].alpha;
  }
  const double unit = diagonal.cwiseAbs().maxCoeff();
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(diagonal / unit, beside / unit, Eigen::EigenvaluesOnly);
  const Eigen::VectorXd values = unit * solver.eigenvalues();
  return {{values.begin(), values.end()}, values.cwiseAbs().maxCoeff() / values.cwiseAbs().minCoeff()};
}

Spectrum spectrum_of(const std::vector<std::complex<double>>& hessenberg, int n) {
  Eigen::MatrixXcd A = Eigen::Map<const Eigen::MatrixXcd>(hessenberg.data(), n, n);
  if (n == 0 || !A.allFinite()) return {};
  const double unit = power_of_two_near(A.cwiseAbs().maxCoeff());
  A *= 1 / unit;
  Eigen::ComplexSchur<Eigen::MatrixXcd> schur;
  const Eigen::VectorXcd values = unit * schur.computeFromHessenberg(A, A, false).matrixT().diagonal();
  const Eigen::VectorXd sizes = Eigen::JacobiSVD<Eigen::MatrixXcd, Eigen::NoQRPreconditioner>(A).singularValues();
  Spectrum spectrum{{values.begin(), values.end()}, sizes[0] / sizes[n - 1]};
  std::ranges::sort(spectrum.eigenvalues, {}, [](std::complex<double> z) { return std::pair(z.real(), z.imag()); });
  return spectrum;
}

template std::vector<double> regularised_inverse(const std::vector<double>&, int, double, int);
template std::vector<std::complex<double>> regularised_inverse(const std::vector<std::complex<double>>&, int, double,
                                                               int);

}  // namespace krait::detail
