// Chebyshev's iteration (Saad, Iterative Methods for Sparse Linear Systems, section 12.3):
//
//   d = alpha M (b - A x) + beta d;  x += d
//
// with coefficients that damp the eigenvalues of M A in an interval best. On an interval of one point, it is
// Richardson's.
#pragma once

#include <functional>
#include <memory>

#include "solvers/interface/krylov_method.hpp"
#include "solvers/krylov/spectrum.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Chooses the eigenvalue interval. It may call `estimate` with a number of steps to estimate the spectrum.
using ChooseInterval = std::function<Interval(const std::function<Interval(int steps)>& estimate)>;

template <class T>
std::unique_ptr<KrylovMethod<T>> polynomial_method(const KrylovSystem<T>& system, ChooseInterval choose);

template <class T>
std::unique_ptr<Smoother<T>> polynomial_smoother(const SmootherSystem<T>& system, ChooseInterval choose);

constexpr Variant polynomial_variants[] = {{Side::left, NormType::preconditioned, Rounding::tolerated},
                                           {Side::left, NormType::unpreconditioned, Rounding::tolerated},
                                           {Side::left, NormType::none, Rounding::tolerated}};

}  // namespace krait::detail::KRAIT_BACKEND
