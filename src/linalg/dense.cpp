#include "linalg/dense.hpp"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>

namespace krait::detail {

template <class Wide>
std::vector<Wide> regular_inverse(const std::vector<Wide>& matrix, int n, double cutoff) {
  using Dense = Eigen::Matrix<Wide, Eigen::Dynamic, Eigen::Dynamic>;
  using Given = Eigen::Matrix<Wide, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Dense A = Eigen::Map<const Given>(matrix.data(), n, n);
  std::vector<Wide> result(matrix.size(), std::numeric_limits<double>::quiet_NaN());
  if (n == 0 || !A.allFinite()) return result;

  // A row with next to nothing on the diagonal is scaled by its largest entry.
  Eigen::VectorXd scale(n);
  for (int i = 0; i < n; ++i) {
    const double largest = A.row(i).cwiseAbs().maxCoeff(), diagonal = std::abs(A(i, i));
    scale[i] = largest == 0 ? 1 : 1 / std::sqrt(diagonal > cutoff * largest ? diagonal : largest);
  }
  A = scale.asDiagonal() * A * scale.asDiagonal();

  Dense inverse = A.partialPivLu().inverse();
  const auto norm = [](const Dense& X) { return X.cwiseAbs().rowwise().sum().maxCoeff(); };
  if (!inverse.allFinite() || norm(inverse) * norm(A) * cutoff > 1) {
    Eigen::CompleteOrthogonalDecomposition<Dense> decomposition(n, n);
    inverse = decomposition.setThreshold(cutoff).compute(A).pseudoInverse();
    const double sign = std::real(A.trace()) < 0 ? -1 : 1;
    inverse += sign * (Dense::Identity(n, n) - inverse * A).eval();
  }
  Eigen::Map<Given>(result.data(), n, n) = scale.asDiagonal() * inverse * scale.asDiagonal();
  return result;
}

std::pair<double, double> extreme_eigenvalues(const std::vector<double>& diagonal, const std::vector<double>& beside) {
  using Column = Eigen::Map<const Eigen::VectorXd>;
  const Eigen::Index n = std::ssize(diagonal);
  const double unit = Column(diagonal.data(), n).cwiseAbs().maxCoeff();
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Column(diagonal.data(), n) / unit, Column(beside.data(), n - 1) / unit,
                                Eigen::EigenvaluesOnly);
  return {unit * solver.eigenvalues()[0], unit * solver.eigenvalues()[n - 1]};
}

template std::vector<double> regular_inverse(const std::vector<double>&, int, double);
template std::vector<std::complex<double>> regular_inverse(const std::vector<std::complex<double>>&, int, double);

}  // namespace krait::detail
