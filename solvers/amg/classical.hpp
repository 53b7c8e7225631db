// Classical interpolation, from the roots, which are the coarse points. All is collective.
#pragma once

#include "solvers/amg/graph.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Each step reaches one coupling further. One gives the extended interpolation "ext+e", in the form of a matrix product
// (Li, Sjögreen and Yang, 2021); further ones serve aggressive coarsening.
template <class T>
Joined<T> classical_interpolation(const Joined<T>& A, const Exchange& halo, const StrengthView<T>& strength,
                                  const Index* coarse_number, const Layout& coarse, const amg::Coarsening& how);

}  // namespace krait::detail::KRAIT_BACKEND
