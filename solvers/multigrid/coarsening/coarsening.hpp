#pragma once

#include <optional>

#include "solvers/multigrid/coarsening/aggregation.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Finds each level's interpolation in turn. All is collective.
template <class T>
class Coarsener {
 public:
  Coarsener(const LinearOperator<T>& finest, const amg::Parameters& parameters);

  // None if this level is the coarsest.
  std::optional<Entries<T>> next(const GhostedCsr<T>& A, const Exchange& halo);

 private:
  std::optional<Layout> coarse_layout(const Layout& fine, const Roots& roots, int block_size) const;
  std::optional<GhostedCsr<T>> by_aggregation(const GhostedCsr<T>& A, const Exchange& halo, const amg::Coarsening& how);
  std::optional<GhostedCsr<T>> classically(const GhostedCsr<T>& A, const Exchange& halo,
                                           const amg::Coarsening& how) const;

  const amg::Parameters& parameters_;
  NearNullSpace<T> modes_;
  int level_ = 0;
};

}  // namespace krait::detail::KRAIT_BACKEND
