// Sparse LU and LDL^H factorisations on the host, by Eigen, for double or std::complex<double>.
#pragma once

#include <krait/types.hpp>
#include <memory>
#include <optional>

#include "solvers/factor/ordering.hpp"

namespace krait::detail {

template <class W>
class DirectFactors {
 public:
  virtual ~DirectFactors() = default;

  virtual void solve(std::vector<W>& b_then_x, bool is_transposed) const = 0;
  virtual Index entries() const = 0;
};

struct EigenRequest {
  bool tries_cholesky;  // The matrix is Hermitian. If it proves indefinite, LU takes over, for only that pivots.
  Ordering ordering;
  Index most_entries;  // The limit on the factors' predicted number of entries.
  double shift;        // A relative shift of the diagonal.
};

template <class W>
struct Direct {
  enum class Fault { none, too_large, singular_pattern, zero_pivot };

  std::unique_ptr<DirectFactors<W>> factors;
  Fault fault = Fault::none;
  Local row = 0;
};

template <class W>
Direct<W> factor_directly(const HostMatrix<W>& A, const EigenRequest& request);

}  // namespace krait::detail
