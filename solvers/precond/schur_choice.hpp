// What stands for a Schur complement where the options leave that open; docs/flow.md gives the rules.
#pragma once

#include <algorithm>

#include "solvers/interface/solver_spec.hpp"
#include "solvers/precond/schur.hpp"
#include "solvers/precond/splitting.hpp"

namespace krait::detail {

// What most rows of A00 add up to, beside their diagonal: nothing, as in a steady flow; a little, as in a long time
// step; or more, as in a short one, or in Darcy's law.
enum class MassTerm { none, small, large };

// Collective.
template <class T>
MassTerm mass_term_of(Matrix<T>& A) {
  Device& device = A.device();
  const VectorOps<T>& ops = vector_ops<T>(device);
  const Buffer<T> work = make_buffer<T>(device, A.local_rows()), sums = make_buffer<T>(device, A.local_rows());
  A.prepare();
  ops.fill(device, array_of(work), T{1});
  A.apply(work.data(), sums.data());
  A.ops().diagonal(A, work.data());
  ops.divide(device, array_of(sums), sums.data(), work.data());
  Sums<Index, 2> below;
  device.comm().share_errors([&] {
    for (const T share : sums.download()) below += {abs2(share) < epsilon<T>, abs2(share) < Real<T>(0.01)};
  });
  below = device.comm().allreduce(below);
  const Index third = A.rows().size() / 3;  // Rows at or beside a boundary can be half of a coarse mesh's.
  return below[0] > third ? MassTerm::none : below[1] > third ? MassTerm::small : MassTerm::large;
}

struct SchurHints {
  bool has_users_matrix;
  bool has_own_block;  // The preconditioner's matrix has an A11, and the system has none.
};

// Collective. It may add to `of_field`, the options of the complement's solver.
template <class T>
SchurSource choose_for_schur(const TwoByTwo<T>& blocks, SchurHints hints, const OptionReader& of_split,
                             OptionReader& of_field) {
  const std::optional<SchurSource> named = of_split.choice(fieldsplit_options(), parameter::schur_source);
  const SolverSpec spec(of_field);
  if (spec.preconditioner == Pc::lsc) return SchurSource::self;
  if (named == SchurSource::self) {
    // S has neither the sign nor the units of the identity, so `none` gets its diagonal too, unless a method iterates
    // on it. That diagonal is taken from selfp.
    const bool is_bare = spec.preconditioner == Pc::none && spec.method.value_or(Ksp::preonly) == Ksp::preonly;
    if (is_bare) of_field.override_with(store(Options("-pc_type jacobi")));
    return is_bare || spec.preconditioner == Pc::jacobi ? SchurSource::selfp : SchurSource::self;
  }
  // As in PETSc, A11 stands in for a missing matrix of the user's.
  if (named == SchurSource::user || (!named && (hints.has_users_matrix || hints.has_own_block)))
    return hints.has_users_matrix ? SchurSource::user : SchurSource::a11;
  if (named || spec.preconditioner) return named.value_or(SchurSource::selfp);

  const MassTerm mass = mass_term_of(*blocks.A00);
  if (mass == MassTerm::large) return SchurSource::selfp;
  const bool is_stabilised = blocks.A11->couplings().largest_entry.value > 0;
  const bool is_like_mass_matrix = mass == MassTerm::none && (is_stabilised || blocks.A00->properties().hermitian);
  if (is_stabilised && !is_like_mass_matrix) return SchurSource::selfp;
  of_field = of_field.with_defaults(Defaults().set(parameter::pc_type, is_like_mass_matrix ? Pc::jacobi : Pc::lsc));
  return is_like_mass_matrix ? SchurSource::selfp : SchurSource::self;
}

}  // namespace krait::detail
