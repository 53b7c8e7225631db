#pragma once

#include "executor.hpp"
#include "kernels/csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The threads that work on one row together; see docs/architecture.md. On the CPU that is one thread.
struct Team {
  bool leads() const { return true; }

  template <class Visit>
  void each(Offset begin, Offset end, Visit visit) const {
    for (Offset k = begin; k < end; ++k) visit(k);
  }

  template <class Terms, class Term>
  Terms sum(Offset begin, Offset end, Term term) const {
    Terms total{};
    for (Offset k = begin; k < end; ++k) total += term(k);
    return total;
  }
};

template <class F>
void for_each_team(Executor& exec, const BlockView& A, F f) {
  exec.for_each(A.rows, [f](Local row) { f(Team{}, row); });
}

}  // namespace krait::detail::KRAIT_BACKEND
