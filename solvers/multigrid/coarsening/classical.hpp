// Classical interpolation, from the roots, which are the coarse points. All is collective.
#pragma once

#include "solvers/multigrid/coarsening/graph.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Each step reaches one coupling further. One gives the extended interpolation "ext+e", in the form of a matrix product
// (Li, Sjögreen and Yang, 2021); further ones serve aggressive coarsening.
template <class T>
GhostedCsr<T> classical_prolongation(const GhostedCsr<T>& A, const Exchange& halo, const StrengthView<T>& strength,
                                     const Index* coarse_number, const Layout& coarse, const amg::Coarsening& how);

}  // namespace krait::detail::KRAIT_BACKEND
