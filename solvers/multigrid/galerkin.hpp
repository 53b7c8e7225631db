#pragma once

#include <memory>

#include "linalg/spgemm/spgemm.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The Galerkin coarse operator R A P. The first call finds its pattern; later ones run only the numeric SpGEMM phase.
template <class T>
class Galerkin {
 public:
  // Collective. Takes its operands by value, to free each one as early as possible.
  Entries<T> operator()(Entries<T> R, GhostedCsr<T> A, Entries<T> P);

 private:
  SpgemmPlan right_, left_;
  std::shared_ptr<const Pattern> pattern_;
};

}  // namespace krait::detail::KRAIT_BACKEND
