#include "linalg/dense/dense.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <algorithm>

#include "exec/scalar.hpp"

namespace krait::detail {

template <class W>
std::vector<W> regularised_inverse(const std::vector<W>& matrix, int n, double cutoff) {
  using Dense = Eigen::Matrix<W, Eigen::Dynamic, Eigen::Dynamic>;
  // Eigen reads the rows as columns. So all this works on the transpose, whose inverse is stored as the result's rows.
  const Eigen::Map<const Dense> given(matrix.data(), n, n);
  std::vector<W> result(matrix.size(), std::numeric_limits<double>::quiet_NaN());
  if (n == 0 || !given.allFinite()) return result;

  // A row with a negligible diagonal is scaled by its largest entry instead.
  Eigen::VectorXd scale(n);
  for (int i = 0; i < n; ++i) {
    const double largest = given.col(i).cwiseAbs().maxCoeff(), diagonal = std::abs(given(i, i));
    scale[i] = largest == 0 ? 1 : 1 / std::sqrt(diagonal > cutoff * largest ? diagonal : largest);
  }
  const auto scaled = [&](const auto& X) { return scale.asDiagonal() * X * scale.asDiagonal(); };
  const auto norm = [](const auto& X) { return X.cwiseAbs().colwise().sum().maxCoeff(); };

  Dense A = scaled(given);
  const double size = norm(A);
  Eigen::Map<Dense> inverse(result.data(), n, n);
  inverse = Eigen::PartialPivLU<Eigen::Ref<Dense>>(A).inverse();
  if (!inverse.allFinite() || norm(inverse) * size * cutoff > 1) {
    A = scaled(given);
    Eigen::CompleteOrthogonalDecomposition<Dense> decomposition(n, n);
    inverse = decomposition.setThreshold(cutoff).compute(A).pseudoInverse();
    const double sign = std::real(A.trace()) < 0 ? -1 : 1;
    inverse += sign * (Dense::Identity(n, n) - A * inverse).eval();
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

Spectrum spectrum_of(const std::vector<std::complex<double>>& matrix, int n) {
  Eigen::MatrixXcd A = Eigen::Map<const Eigen::MatrixXcd>(matrix.data(), n, n);
  if (n == 0 || !A.allFinite()) return {};
  const double unit = power_of_two_near(A.cwiseAbs().maxCoeff());
  A *= 1 / unit;
  const Eigen::VectorXcd values = unit * Eigen::ComplexSchur<Eigen::MatrixXcd>(A, false).matrixT().diagonal();
  const Eigen::VectorXd sizes = Eigen::JacobiSVD<Eigen::MatrixXcd, Eigen::NoQRPreconditioner>(A).singularValues();
  Spectrum spectrum{{values.begin(), values.end()}, sizes[0] / sizes[n - 1]};
  std::ranges::sort(spectrum.eigenvalues, {}, [](std::complex<double> z) { return std::pair(z.real(), z.imag()); });
  return spectrum;
}

template std::vector<double> regularised_inverse(const std::vector<double>&, int, double);
template std::vector<std::complex<double>> regularised_inverse(const std::vector<std::complex<double>>&, int, double);

}  // namespace krait::detail
