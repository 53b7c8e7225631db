// The interface of a coarsening, and helpers for writing one. All functions are collective.
#pragma once

#include <bit>
#include <numeric>
#include <optional>

#include "linalg/spgemm/spgemm.hpp"
#include "solvers/multigrid/parameters.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Between a level and the next coarser one, whose layout is that of the prolongation's columns.
template <class T>
struct Transfers {
  Entries<T> prolongation, restriction;
};

// Finds each level's transfers in turn, from the finest down.
template <class T>
class Coarsening {
 public:
  virtual ~Coarsening() = default;

  // Returns none, on all ranks, if this level is to be the coarsest. `halo` fills the ghosts of A's columns.
  virtual std::optional<Transfers<T>> coarsen(const GhostedCsr<T>& A, const Exchange& halo, int level) = 0;

  // Neither is collective. Whether each restriction is its prolongation's adjoint; and its parameters, for -ksp_view.
  virtual bool is_symmetric() const { return true; }
  virtual std::string describe() const { return {}; }
};

// With the restriction P^H.
template <class T>
Transfers<T> symmetric_transfers(GhostedCsr<T> P) {
  Entries<T> prolongation = split(std::move(P)), restriction = adjoint(prolongation);
  return {std::move(prolongation), std::move(restriction)};
}

// The coarse layout, given each rank's count of coarse nodes; or none, if coarsening has stalled. A small level is
// agglomerated onto the first rank of each group. The numbering does not change, and products with P move the data.
inline std::optional<Layout> coarse_layout(const Layout& fine, const std::vector<Index>& nodes, int block_size,
                                           const amg::Parameters& parameters) {
  const Index rows = block_size * std::reduce(nodes.begin(), nodes.end()), ranks = std::ssize(nodes);
  if (rows == 0 || double(rows) > 0.9 * double(fine.size())) return std::nullopt;
  const Index wanted = std::clamp<Index>(rows / parameters.rows_for_a_rank, 1, ranks);
  const Index group = std::bit_ceil(std::uint64_t((ranks + wanted - 1) / wanted)), rank = fine.context().rank();
  const Index own =
      rank % group == 0 ? std::reduce(nodes.begin() + rank, nodes.begin() + std::min(rank + group, ranks)) : 0;
  return Layout::from_local_size(fine.context(), block_size * own, block_size);
}

}  // namespace krait::detail::KRAIT_BACKEND
