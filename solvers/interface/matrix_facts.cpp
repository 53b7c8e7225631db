#include "solvers/interface/matrix_facts.hpp"

namespace krait::detail {
namespace {

// The limit on a row's off-diagonal magnitudes, summed and divided by its diagonal. Below it, Jacobi gives a condition
// number of at most 19, and the whole solve costs less than multigrid's set-up.
constexpr double dominant_row_sum = 0.9;

// The mean row length below which a matrix is taken for a network. A five-point stencil exceeds it.
constexpr double network_row_length = 4.5;

// A mesh's longest row has up to ten times the mean length.
constexpr double hub_ratio = 30;

}  // namespace

template <class T>
MatrixFacts facts_of(const Matrix<T>& A) {
  const MatrixProperties& properties = A.properties();
  const Couplings& couplings = A.couplings();
  const Communicator& comm = A.device().comm();
  const Index rows = A.rows().size(), nonzeros = A.pattern().nonzeros;
  const auto null_vectors = std::ssize(A.null_space().basis), given_vectors = std::ssize(A.near_null_space().basis);
  const bool has_full_diagonal = properties.zero_diagonals == 0;
  return {.rows = rows,
          .nonzeros = nonzeros,
          .negligible = static_cast<Index>(couplings.negligible),
          .ranks = comm.size(),
          .block_size = A.rows().block_size(),
          .is_on_gpu = A.device().is_gpu(),
          .fields = static_cast<int>(A.hints().fields.size()),
          .has_gradient = A.hints().edges.gradient != nullptr,
          .has_near_null_space = given_vectors > 0,
          .near_null_vectors = static_cast<int>(given_vectors > 0 || null_vectors < 2 ? given_vectors : null_vectors),
          .is_finite = is_finite(couplings.largest_entry.value),
          .is_hermitian = properties.hermitian,
          .is_symmetric = properties.symmetric,
          .has_full_diagonal = has_full_diagonal,
          .negative_diagonals = rows - properties.positive_diagonals - properties.zero_diagonals,
          .looks_definite = looks_definite(A),
          // Testing the mean first saves most matrices the search for the worst row.
          .is_strongly_dominant = has_full_diagonal && couplings.total <= dominant_row_sum * double(rows) &&
                                  comm.allreduce(A.ops().largest_coupling_sum(A)).value <= dominant_row_sum,
          .is_like_m_matrix = couplings.are_like_m_matrix(rows),
          .is_like_diffusion = couplings.are_like_diffusion(),
          .is_one_sided = couplings.are_one_sided(),
          .is_network = double(nonzeros) < network_row_length * double(rows),
          .has_hubs = double(properties.longest_row) * double(rows) > hub_ratio * double(nonzeros)};
}

KRAIT_INSTANTIATE_FUNCTION(facts_of)

}  // namespace krait::detail
