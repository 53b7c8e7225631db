#include "linalg/form/standard_form.hpp"

#include "linalg/matrix/edits.hpp"

namespace krait::detail {
namespace {

// An identity row whose size differs from the others' by more would keep multigrid from using single precision.
constexpr double harmless_ratio = 0x1p16;

// The f with B' = f B^H in [A B'; B 0], or 1 if there is none.
template <class T>
double mirror_factor(const ConstraintSums& sums) {
  const double size = sums.of_gradients[0] / sums.of_constraints[0];
  const double factor = sums.of_gradients[1] / sums.of_constraints[1], tolerance = std::sqrt(epsilon<T>);
  if (!(std::abs(std::abs(factor) - size) < tolerance * size)) return 1;
  return std::copysign(std::abs(size - 1) < tolerance ? 1 : size, factor);
}

template <class T>
RowFactors factors_for(const RowForm<T>& form) {
  const double sign = form.summary().has_negative && !form.summary().has_positive ? -1 : 1;
  return {sign, form.is_saddle_point() ? sign * mirror_factor<T>(form.constraints()) : sign, form.is_symmetrisable(),
          form.links().dwarfs_a_row};
}

}  // namespace

template <class T>
bool StandardForm<T>::differs(const RowForm<T>& form, const Matrix<T>& A) {
  // Leave the matrix alone if an empty row's unknown appears in other rows, or if a null space is declared.
  const RowSummary& rows = form.summary();
  if (rows.has(RowKind::empty)) return form.has_unused_unknowns() && !A.null_space().owner;

  const RowFactors factors = factors_for(form);
  const bool has_odd_identities = rows.has_negative_identity ||
                                  rows.of_identities.most.value > harmless_ratio * rows.of_free.most.value ||
                                  rows.of_identities.least.value < rows.of_free.least.value / harmless_ratio;
  return factors.of_ordinary != 1 || factors.of_multipliers != 1 || factors.symmetrise || factors.equilibrate ||
         has_odd_identities || form.links().reads_identities;
}

template <class T>
bool StandardForm<T>::is_hidden_in(const Matrix<T>& A, RowForm<T>& form) {
  if (looks_definite(A)) return false;
  form.analyse(A);
  return differs(form, A);
}

template <class T>
void StandardForm<T>::copy_entries(const Matrix<T>& A, bool needs_whole_diagonal) {
  Device& device = A.device();
  if (!S_) S_ = std::make_shared<Matrix<T>>(A.rows(), A.columns());
  if (of_version_ != A.version() || !S_->is_assembled()) {
    S_->replace({});
    device.comm().share_errors([&] { S_->replace({A.entries().pattern, A.values().clone("a presolved matrix")}); });
    S_->set_users_rows([&A](Index row) { return A.users_row(A.rows().first() + row); });
    S_->change_hints() = A.hints();
    of_version_ = A.version();
  } else if (S_->entries().pattern == A.entries().pattern) {
    device.copy(S_->values().data(), A.values().data(), A.values().bytes());
  } else {
    vector_ops<T>(device).fill(device, array_of(S_->values()), T{});
    merge(*S_, T{1}, A.entries(), Insertion::set);
  }
  if (needs_whole_diagonal) shift(*S_, T{});
}

template <class T>
void StandardForm<T>::build(const Matrix<T>& A, RowForm<T>& form, bool needs_whole_diagonal) {
  copy_entries(A, needs_whole_diagonal);
  const SizeRange sizes = form.summary().of_free;
  const double middle = power_of_two_near(std::sqrt(sizes.least.value) * std::sqrt(sizes.most.value));
  form_ops<T>(A.device())
      .standardise(A.device(), S_->view(), form.column_tags(*S_), form.rows(), factors_,
                   factors_.symmetrise || factors_.equilibrate ? 1 : middle);
  S_->values_changed();
  of_values_ = A.values_version();
}

// Badly scaled rows are symmetrised if possible, and otherwise equilibrated.
template <class T>
void StandardForm<T>::follow(const Matrix<T>& A, RowForm<T>& form) {
  const Event event(A.device(), "MatPresolve");
  factors_ = factors_for(form);
  if (factors_.symmetrise) {
    build(A, form, form.has_unused_unknowns());
    if (S_->properties().hermitian) return;
    factors_.symmetrise = false;
  }
  build(A, form, form.has_unused_unknowns());
}

template <class T>
void StandardForm<T>::follow_alike(const Matrix<T>& P, RowForm<T>& form, const StandardForm& model) {
  if (S_ && of_version_ == P.version() && of_values_ == P.values_version() && factors_ == model.factors_) return;
  const Event event(P.device(), "MatPresolve");
  factors_ = model.factors_;
  build(P, form, true);
}

template <class T>
void StandardForm<T>::scale(const RowForm<T>& form, T* r) const {
  form_ops<T>(S_->device()).scale(S_->device(), form.rows(), factors_, r);
}

KRAIT_INSTANTIATE_CLASS(StandardForm)

}  // namespace krait::detail
