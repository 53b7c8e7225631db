// -pc_type krait: one of Krait's preconditioners, under PETSc's own methods.
#include <petsc/private/pcimpl.h>

#include <krait/preconditioner.hpp>

#include "context.hpp"
#include "plugin.hpp"

namespace krait::petsc {
namespace {

struct PcState {
  PcHints hints;
  bool only_keeps_hints = false;
  OwnOptions options;
  MatrixCopy matrix;
  std::optional<Preconditioner<Scalar>> M;
};

PcState& state_of(PC pc) { return *static_cast<PcState*>(pc->data); }

// A Preconditioner follows its matrix, so new values need no new one.
void build(PC pc) try {
  PcState& state = state_of(pc);
  pc->failedreason = PC_NOERROR;
  if (state.matrix.follow(pc->pmat, state.hints) || !state.M) {
    state.M.reset();
    state.options.read(as_object(pc));
    state.M.emplace(state.matrix.get(), state.options.get());
  } else {
    state.M->set_up();
  }
} catch (const Error& error) {
  if (error.kind() != Error::Kind::preconditioner_failed || pc->erroriffailure) throw;
  state_of(pc).M.reset();
  pc->failedreason = PC_SETUP_ERROR;
  explain(as_object(pc), error.what());
}

PetscErrorCode set_up_pc(PC pc) {
  return guard(pc, __func__, [&] { state_of(pc).only_keeps_hints ? void() : build(pc); });
}

// The type of the second argument has changed between PETSc's releases.
template <class Items>
PetscErrorCode read_options_of_pc(PC pc, Items /*items*/) {
  return guard(pc, __func__, [&] {
    context_of(as_object(pc));
    if (!state_of(pc).options.read(as_object(pc))) return;
    state_of(pc).M.reset();
    pc->setupcalled = {};
  });
}

template <bool is_transposed>
PetscErrorCode apply_pc(PC pc, Vec r, Vec z) {
  return guard(pc, __func__, [&] {
    const PcState& state = state_of(pc);
    if (state.only_keeps_hints) build(pc);
    if (!state.M) return check(VecSet(z, INFINITY));  // PETSc's methods then report the failure.
    const Preconditioner<Scalar>& M = *state.M;
    with_vectors(r, M.column_layout(), z, M.row_layout(),
                 [&](const auto& in, auto& out) { is_transposed ? M.apply_transpose(in, out) : M.apply(in, out); });
  });
}

PetscErrorCode view_pc(PC pc, PetscViewer viewer) {
  return guard(pc, __func__, [&] {
    if (const auto& M = state_of(pc).M)
      print(viewer, "Krait's " + M->type() + ", on " + M->context().hardware() + '\n' + M->view());
  });
}

PetscErrorCode reset_pc(PC pc) {
  return guard(pc, __func__, [&] { state_of(pc) = {{}, state_of(pc).only_keeps_hints, state_of(pc).options, {}, {}}; });
}

PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt nodes, PetscReal* coordinates) {
  return guard(pc, __func__, [&] {
    PcHints& hints = state_of(pc).hints;
    hints.coordinates.assign(coordinates, coordinates + std::size_t(dimensions) * nodes);
    hints.dimensions = static_cast<int>(dimensions);
    ++hints.changes;
  });
}

PetscErrorCode set_field(PC pc, const char* name, IS rows) {
  return guard(pc, __func__, [&] { state_of(pc).hints.add_field(name, rows); });
}

void offer_calls(PC pc, bool offers) {
  check(PetscObjectComposeFunction(as_object(pc), "PCSetCoordinates_C", (offers ? set_coordinates : nullptr)));
  check(PetscObjectComposeFunction(as_object(pc), "PCFieldSplitSetIS_C", (offers ? set_field : nullptr)));
}

PetscErrorCode destroy_pc(PC pc) {
  return guard(pc, __func__, [&] {
    delete static_cast<PcState*>(std::exchange(pc->data, nullptr));
    offer_calls(pc, false);
  });
}

bool has_type(PC pc, PCType type) {
  PetscBool is_it = PETSC_FALSE;
  check(PetscObjectTypeCompare(as_object(pc), type, &is_it));
  return is_it == PETSC_TRUE;
}

// PETSc tells how many fields there are only by refusing the next.
PcHints fields_given_to(PC pc) {
  PcHints hints;
  check(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  for (IS rows = nullptr; PCFieldSplitGetISByIndex(pc, PetscInt(hints.fields.size()), &rows) == 0 && rows;)
    hints.add_field(nullptr, rows);
  check(PetscPopErrorHandler());
  return hints;
}

}  // namespace

PetscErrorCode create_pc(PC pc) {
  return guard(pc, __func__, [&] {
    pc->data = new PcState;
    pc->ops->setfromoptions = read_options_of_pc;
    pc->ops->setup = set_up_pc;
    pc->ops->apply = apply_pc<false>;
    pc->ops->applytranspose = apply_pc<true>;
    pc->ops->view = view_pc;
    pc->ops->reset = reset_pc;
    pc->ops->destroy = destroy_pc;
    offer_calls(pc, true);
  });
}

const PcHints& keep_for_hints(PC pc) {
  if (!has_type(pc, type_name)) {
    PcHints hints = has_type(pc, PCFIELDSPLIT) ? fields_given_to(pc) : PcHints();
    check(PCSetType(pc, type_name));
    state_of(pc).hints = std::move(hints);
  }
  state_of(pc).only_keeps_hints = true;
  return state_of(pc).hints;
}

void release(PC pc) {
  if (!pc || !has_type(pc, type_name)) return;
  state_of(pc).only_keeps_hints = false;
  pc->setupcalled = {};
}

}  // namespace krait::petsc
