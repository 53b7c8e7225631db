#pragma once

#include <optional>

#include "solvers/amg/aggregation.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Finds each level's interpolation in turn. All is collective.
template <class T>
class Coarsener {
 public:
  Coarsener(const LinearMap<T>& finest, const amg::Parameters& parameters);

  // None if this level is the coarsest.
  std::optional<Entries<T>> next(const Joined<T>& A, const Exchange& halo);

 private:
  std::optional<Layout> coarse_layout(const Layout& fine, const Roots& roots, int block_size) const;
  std::optional<Joined<T>> by_aggregation(const Joined<T>& A, const Exchange& halo, const amg::Coarsening& how);
  std::optional<Joined<T>> classically(const Joined<T>& A, const Exchange& halo, const amg::Coarsening& how) const;

  const amg::Parameters& parameters_;
  Modes<T> modes_;
  int level_ = 0;
};

}  // namespace krait::detail::KRAIT_BACKEND
