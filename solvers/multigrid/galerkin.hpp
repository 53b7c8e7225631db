#pragma once

#include <memory>

#include "linalg/spgemm/spgemm.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The coarse matrix R A P. The first call finds its pattern, and later ones take the numeric phase only.
template <class T>
class Galerkin {
 public:
  // Collective. It lets go of each factor as soon as it can.
  Entries<T> operator()(Entries<T> R, GhostedCsr<T> A, Entries<T> P);

 private:
  SpgemmPlan right_, left_;
  std::shared_ptr<const Pattern> pattern_;
};

}  // namespace krait::detail::KRAIT_BACKEND
