#include "solvers/multigrid/coarsening/coarsening.hpp"

#include <bit>
#include <numeric>

#include "exec/scalar_list.hpp"
#include "linalg/spgemm/spgemm.hpp"
#include "solvers/multigrid/coarsening/classical.hpp"
#include "solvers/multigrid/coarsening/nodes.hpp"
#include "solvers/multigrid/coarsening/truncation.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
Coarsener<T>::Coarsener(const LinearOperator<T>& finest, const amg::Parameters& parameters)
    : parameters_(parameters),
      modes_(parameters.family == amg::Family::aggregation ? near_null_space_of(finest) : NearNullSpace<T>{}) {}

template <class T>
std::optional<Entries<T>> Coarsener<T>::next(const GhostedCsr<T>& A, const Exchange& halo) {
  if (A.rows.size() <= parameters_.coarse_rows || level_ + 1 >= parameters_.most_levels) return std::nullopt;
  const amg::Coarsening how = parameters_.at(level_++);
  auto P = how.family == amg::Family::aggregation ? by_aggregation(A, halo, how) : classically(A, halo, how);
  if (!P) return std::nullopt;
  return split(std::move(*P));
}

// None if coarsening has stalled. Where rows are few, the first rank of each group takes those of the whole group; the
// numbering stays, and the products with the interpolation move the data.
template <class T>
std::optional<Layout> Coarsener<T>::coarse_layout(const Layout& fine, const Roots& roots, int block_size) const {
  const std::vector<Index>& counts = roots.counts;
  const Index rows = block_size * std::reduce(counts.begin(), counts.end()), ranks = std::ssize(counts);
  if (rows == 0 || double(rows) > 0.9 * double(fine.size())) return std::nullopt;
  const Index wanted = std::clamp<Index>(rows / parameters_.rows_for_a_rank, 1, ranks);
  const Index group = std::bit_ceil(std::uint64_t((ranks + wanted - 1) / wanted)), rank = fine.context().rank();
  const Index own =
      rank % group == 0 ? std::reduce(counts.begin() + rank, counts.begin() + std::min(rank + group, ranks)) : 0;
  return Layout::from_local_size(fine.context(), block_size * own, block_size);
}

template <class T>
std::optional<GhostedCsr<T>> Coarsener<T>::by_aggregation(const GhostedCsr<T>& A, const Exchange& halo,
                                                          const amg::Coarsening& how) {
  const int block_size = A.rows.block_size();
  const bool is_scalar = block_size == 1 && modes_.count == 1;
  std::optional<GhostedCsr<T>> nodes;
  if (block_size > 1) nodes = node_matrix(A);
  const Exchange node_halo = nodes ? halo_for(nodes->rows, nodes->ghosts) : Exchange();
  const GhostedCsr<T>& coupled = nodes ? *nodes : A;
  const Strength<T> strength = strength_of(coupled, nodes ? node_halo : halo, how);

  Roots roots;
  {
    const Graph graph = graph_of(coupled, nodes ? node_halo : halo, strength.view, how.family);
    roots = choose_roots(graph, how.distance);
    grow_aggregates(graph, how.distance, roots.numbers);
  }
  const std::optional<Layout> coarse = coarse_layout(A.rows, roots, modes_.count);
  if (!coarse) return std::nullopt;

  std::optional<GhostedCsr<T>> smoother;
  if (how.smoothing_steps > 0) smoother = prolongation_smoother(A, halo, is_scalar ? &strength.view : nullptr, modes_);
  GhostedCsr<T> P = tentative_prolongation(A.rows, roots.numbers.data(), *coarse, modes_);
  for (int step = 0; smoother && step < how.smoothing_steps; ++step) P = spgemm(*smoother, std::move(P));
  smoother.reset();
  return truncated(std::move(P), is_scalar ? how.most_entries : 0);
}

template <class T>
std::optional<GhostedCsr<T>> Coarsener<T>::classically(const GhostedCsr<T>& A, const Exchange& halo,
                                                       const amg::Coarsening& how) const {
  const Strength<T> strength = strength_of(A, halo, how);
  const Roots roots = choose_roots(graph_of(A, halo, strength.view, how.family), how.distance);
  const std::optional<Layout> coarse = coarse_layout(A.rows, roots, 1);
  if (!coarse) return std::nullopt;
  return classical_prolongation(A, halo, strength.view, roots.numbers.data(), *coarse, how);
}

#define KRAIT_INSTANTIATE(T) template class Coarsener<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
