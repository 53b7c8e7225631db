#include "solvers/automatic/inner_solver.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/arrays/vector_ops.hpp"
#include "linalg/spmv/multi_vector.hpp"
#include "solvers/automatic/candidates.hpp"
#include "solvers/driver/preconditioner_slot.hpp"
#include "solvers/driver/projected.hpp"
#include "solvers/report/view.hpp"

namespace krait::detail {

bool runs_fixed_steps(const Request& request) {
  if (request.ksp_type.empty() || !find_type(catalogue().krylov, request.ksp_type).make_smoother) return false;
  return applies_once(request.ksp_type) || request.norm == NormType::none;
}

template <class T>
NestedSolver<T>::NestedSolver(Map A, Map source, const OptionReader& options, Rounding rounding, bool is_hermitian)
    : A_(std::move(A)), options_(options), settings_(options) {
  const Request request(options);
  const std::string& prefix = options.prefix();
  try {
    check(request);
    require_shape(request, *A_);
  } catch (const Error& error) {
    fail("under the prefix {}: {}", prefix, error.what());
  }
  if (!runs_fixed_steps(request)) {
    scheme_ = std::make_unique<Scheme<T>>(Operators<T>{A_, std::move(source)}, options, ChosenBy::user);
    return;
  }
  constexpr int most_steps = 1000;  // Each is a node of a graph.
  const int steps = applies_once(request.ksp_type) ? 1 : settings_.max_it;
  if (steps < 1 || steps > most_steps) fail("-{}ksp_max_it must be from 1 to {}, not {}", prefix, most_steps, steps);
  if (!applies_once(request.ksp_type)) A_->prepare();
  applied_ = M_ = following(std::move(source), options, rounding);
  M_->prepare();
  A_->device().comm().share_errors([&] {
    if (A_->null_space().owner) applied_ = std::make_shared<Projected<T>>(M_, A_->null_space());
    const KrylovType<T>& type = find_krylov<T>(A_->device().backend(), request.ksp_type);
    smoother_ = type.make_smoother({*A_, *applied_, steps, is_hermitian}, options);
  });
}

template <class T>
NestedSolver<T>::NestedSolver(const NestedSolver& narrow, Map wide_matrix)
    : A_(std::move(wide_matrix)), options_(narrow.options_), settings_(narrow.settings_), M_(wide(*narrow.applied_)) {
  A_->device().comm().share_errors([&] { smoother_ = narrow.smoother_->make_wide(*A_, *M_); });
}

template <class T>
void NestedSolver<T>::prepare(Iterate<T> scratch) {
  if (scheme_) {
    scheme_->set_up(settings_);
    if (!scheme_->failure().empty()) throw Error(scheme_->failure(), Error::Kind::preconditioner_failed);
    return;
  }
  A_->prepare();
  prepare_preconditioner();
  smoother_->prepare(scratch);
}

template <class T>
void NestedSolver<T>::prepare_preconditioner() {
  M_->follow_matrix();
  M_->prepare();
}

template <class T>
void NestedSolver<T>::run(const T* b, Iterate<T>& iterate, Start start) const {
  if (smoother_) return smoother_->run(b, iterate, start);
  Device& device = A_->device();
  if (device.gate() && device.read(device.gate()) != 0) return;
  const Device::Gate open(device, nullptr);
  Settings settings = settings_;
  settings.has_guess = start == Start::guess;
  const Local n = A_->local_rows();
  const Outcome outcome = scheme_->engine().solve_inner(settings, {const_cast<T*>(b), n}, {iterate.x, n});
  if (settings.prints_reason && device.comm().rank() == 0) {
    print_now(closing_lines(outcome, scheme_->request(), settings, options_.prefix()));
  }
}

template <class T>
std::string NestedSolver<T>::options() const {
  const std::string& prefix = options_.prefix();
  if (scheme_) {
    std::string text = fmt::format("{} -{}ksp_max_it {}", scheme_->spelled(), prefix, settings_.max_it);
    if (scheme_->choice().variant.norm != NormType::none)
      text += fmt::format(" -{}ksp_rtol {:g}", prefix, settings_.rtol);
    return text;
  }
  const std::string ksp_type = Request(options_).ksp_type;
  std::string text = fmt::format("-{}ksp_type {}", prefix, ksp_type);
  if (!applies_once(ksp_type)) text += fmt::format(" -{}ksp_max_it {}", prefix, settings_.max_it);
  text += fmt::format(" -{}pc_type {}", prefix, M_->type());
  for (const OptionTable table :
       {find_type(catalogue().krylov, ksp_type).options, find_type(catalogue().preconditioners, M_->type()).options}) {
    if (const std::string more = options_.describe(table); !more.empty()) text.append(" ").append(more);
  }
  return text;
}

template <class T>
InnerSolver<T>::InnerSolver(Map A, Map source, const OptionReader& given, Rounding rounding)
    : LinearOperator<T>(A->columns(), A->rows()) {
  const auto was_given = [&](std::string_view name) { return given.get(settings_options(), name).was_given(); };
  const bool asks_for_iterations = was_given("ksp_rtol") || was_given("ksp_atol") || was_given("ksp_max_it");
  const OptionReader options =
      with_preconditioner(asks_for_iterations ? given : given.with_defaults("-ksp_type preonly"), *source);
  applies_once_ = applies_once(Request(options).ksp_type);
  const bool is_hermitian = as_matrix(*source) && as_matrix(*source)->properties().hermitian;
  solver_ = std::make_unique<NestedSolver<T>>(std::move(A), std::move(source), options, rounding, is_hermitian);
  this->device().comm().share_errors([&] {
    if (!applies_once_) spare_ = Buffer<T>(this->device(), 2 * padded_stride(this->local_rows()), "an inner solver");
  });
}

template <class T>
void InnerSolver<T>::prepare() {
  if (applies_once_) return solver_->prepare_preconditioner();
  solver_->prepare({spare_.data(), spare_.data() + spare_.size() / 2});
}

template <class T>
void InnerSolver<T>::apply(const T* b, T* x) const {
  if (applies_once_) return solver_->preconditioner().apply(b, x);
  Iterate<T> iterate{x, spare_.data()};
  solver_->run(b, iterate, Start::zero);
  if (iterate.x != x) vector_ops<T>(this->device()).assign(this->device(), {x, this->local_rows()}, iterate.x);
}

template <class T>
std::string InnerSolver<T>::describe() const {
  return solver_->options() + '\n' + indented(solver_->preconditioner().describe());
}

#define KRAIT_INSTANTIATE(T)      \
  template class NestedSolver<T>; \
  template class InnerSolver<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
