#include "solvers/factor/eigen_factors.hpp"

#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>
#include <new>

#include "solvers/factor/preprocessing.hpp"

namespace krait::detail {
namespace {

template <class W>
using Sparse = Eigen::SparseMatrix<W>;
template <class W>
using Lu = Eigen::SparseLU<Sparse<W>, Eigen::NaturalOrdering<int>>;
template <class W>
using Cholesky = Eigen::SimplicialLDLT<Sparse<W>, Eigen::Lower, Eigen::NaturalOrdering<int>>;

template <class W>
Sparse<W> for_eigen(const HostMatrix<W>& B) {
  return Eigen::Map<const Eigen::SparseMatrix<W, Eigen::RowMajor>>(B.rows(), B.rows(), std::ssize(B.values),
                                                                   B.offsets.data(), B.columns.data(), B.values.data());
}

template <class W, class Solver>
struct Rearranged final : DirectFactors<W> {
  mutable Solver solver;  // Eigen gives no transpose of a constant one.
  ScaledPermutation how;
  Index count = 0;

  using Column = Eigen::Vector<W, Eigen::Dynamic>;

  void solve(std::vector<W>& v, bool is_transposed) const override {
    const auto scale = [](const std::vector<double>& scales, Eigen::Index at) {
      return scales.empty() ? 1 : scales[at];
    };
    const auto &from = is_transposed ? how.columns : how.rows, &to = is_transposed ? how.rows : how.columns;
    const auto &before = is_transposed ? how.column_scales : how.row_scales,
               &after = is_transposed ? how.row_scales : how.column_scales;
    Column b(v.size());
    for (Eigen::Index i = 0; i < b.size(); ++i) b[i] = scale(before, i) * v[from[i]];
    const Column x = is_transposed ? solve_transposed(b) : solver.solve(b);
    for (Eigen::Index j = 0; j < b.size(); ++j) v[to[j]] = scale(after, j) * x[j];
  }

  Column solve_transposed(const Column& b) const {
    if constexpr (std::is_same_v<Solver, Lu<W>>) {
      return solver.transpose().solve(b);
    } else {
      return Column(solver.solve(Column(b.conjugate()))).conjugate();
    }
  }

  Index entries() const override { return count; }
};

// Matching has put large entries on the diagonal, so off-diagonal pivots are rare and the predicted fill holds.
template <class W>
Direct<W> lu(const HostMatrix<W>& A, const EigenRequest& request) {
  using Fault = typename Direct<W>::Fault;
  auto [B, how, unmatched_row] = preprocessed(A, request.ordering, request.shift);
  if (unmatched_row) return {nullptr, Fault::singular_pattern, *unmatched_row};
  if (predicted_work(B).entries > request.most_entries) return {nullptr, Fault::too_large};
  auto result = std::make_unique<Rearranged<W, Lu<W>>>();
  Lu<W>& solver = result->solver;
  solver.isSymmetric(true);
  solver.setPivotThreshold(1e-3);
  solver.compute(for_eigen(B));
  if (const std::string fault = solver.lastErrorMessage(); !fault.empty()) {
    // Eigen reports the failing column, counted from 1, only in this message.
    const std::size_t number = fault.find_first_of("0123456789");
    if (number == std::string::npos) throw std::bad_alloc();
    return {nullptr, Fault::zero_pivot, how.rows.at(std::stoi(fault.substr(number)) - 1)};
  }
  result->count = solver.nnzL() + solver.nnzU() - A.rows();
  result->how = std::move(how);
  return {std::move(result)};
}

// L D L^H, with no pivoting.
template <class W>
Direct<W> cholesky(const HostMatrix<W>& A, const EigenRequest& request) {
  using Fault = typename Direct<W>::Fault;
  const Order order = order_of(A, request.ordering);
  const HostMatrix<Offset> places = permuted(A, order, order);
  const Index predicted = (predicted_work(places).entries + A.rows()) / 2;
  if (predicted > request.most_entries) return {nullptr, Fault::too_large};
  HostMatrix<W> B{places};
  for (Local i = 0; i < B.rows(); ++i) {
    for (Offset k = B.offsets[i]; k < B.offsets[i + 1]; ++k) {
      B.values.push_back(A.values[places.values[k]] * (B.columns[k] == i ? 1 + request.shift : 1));
    }
  }
  auto result = std::make_unique<Rearranged<W, Cholesky<W>>>();
  const auto is_definite = [](const auto& pivots) { return (pivots.array() * pivots[0] > 0).all(); };
  if (result->solver.compute(for_eigen(B)).info() != Eigen::Success ||
      !is_definite(result->solver.vectorD().real().cwiseSign().eval())) {
    result.reset();
    return lu(A, request);
  }
  result->count = predicted;
  result->how = {order, order};
  return {std::move(result)};
}

}  // namespace

template <class W>
Direct<W> factor_directly(const HostMatrix<W>& A, const EigenRequest& request) {
  return request.tries_cholesky ? cholesky(A, request) : lu(A, request);
}

template Direct<double> factor_directly(const HostMatrix<double>&, const EigenRequest&);
template Direct<std::complex<double>> factor_directly(const HostMatrix<std::complex<double>>&, const EigenRequest&);

}  // namespace krait::detail
