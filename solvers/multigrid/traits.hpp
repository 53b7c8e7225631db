#pragma once

#include "linalg/matrix/matrix.hpp"
#include "solvers/multigrid/parameters.hpp"

namespace krait::detail::amg {

// Collective.
template <class T>
Traits traits_of(const Matrix<T>& A) {
  const std::size_t null_vectors = A.null_space().basis.size(), near_null_vectors = A.near_null_space().basis.size();
  return {.is_hermitian = A.properties().hermitian,
          .is_on_gpu = A.device().is_gpu(),
          .block_size = A.rows().block_size(),
          .near_null_vectors =
              static_cast<int>(near_null_vectors > 0 || null_vectors < 2 ? near_null_vectors : null_vectors),
          .is_like_diffusion = A.couplings().are_like_diffusion(A.rows().size()),
          .is_one_sided = A.couplings().one_sidedness > 0,
          .is_network = double(A.pattern().nonzeros) < 4.5 * double(A.rows().size())};
}

}  // namespace krait::detail::amg
