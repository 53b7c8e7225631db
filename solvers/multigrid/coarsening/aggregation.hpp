// Smoothed aggregation (Vaněk, Mandel and Brezina, 1996). All is collective.
#pragma once

#include "solvers/multigrid/coarsening/graph.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The vectors that a level's interpolation must reproduce.
template <class T>
struct NearNullSpace {
  int count = 0;
  Buffer<T> values;  // Row by row.
};

// The matrix's near-null space or null space; or else a constant for each unknown of a node.
template <class T>
NearNullSpace<T> near_null_space_of(const LinearOperator<T>& A);

// The modes, cut into a piece for each aggregate. `modes` become those of the coarse level, which it turns into them.
template <class T>
GhostedCsr<T> tentative_prolongation(const Layout& fine, const Index* aggregate_of_node, const Layout& coarse,
                                     NearNullSpace<T>& modes);

// I - omega D^-1 A. Given a scalar problem's strength and its one mode, weak couplings go onto the diagonal first.
template <class T>
GhostedCsr<T> prolongation_smoother(const GhostedCsr<T>& A, const Exchange& halo, const StrengthView<T>* strength,
                                    const NearNullSpace<T>& modes);

}  // namespace krait::detail::KRAIT_BACKEND
