// Smoothed aggregation (Vaněk, Mandel and Brezina, 1996). All is collective.
#pragma once

#include "solvers/amg/graph.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The vectors that a level's interpolation must reproduce.
template <class T>
struct Modes {
  int count = 0;
  Buffer<T> values;  // Row by row.
};

// The matrix's near-null space or null space; or else a constant for each unknown of a node.
template <class T>
Modes<T> modes_of(const LinearMap<T>& A);

// The modes, cut into a piece for each aggregate. `modes` become those of the coarse level, which it turns into them.
template <class T>
Joined<T> tentative_interpolation(const Layout& fine, const Index* aggregate_of_node, const Layout& coarse,
                                  Modes<T>& modes);

// I - omega D^-1 A. Given a scalar problem's strength and its one mode, weak couplings go onto the diagonal first.
template <class T>
Joined<T> interpolation_smoother(const Joined<T>& A, const Exchange& halo, const StrengthView<T>* strength,
                                 const Modes<T>& modes);

}  // namespace krait::detail::KRAIT_BACKEND
