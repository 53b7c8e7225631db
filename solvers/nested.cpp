#include "solvers/nested.hpp"

#include "core/fail.hpp"
#include "exec/scalar_list.hpp"
#include "solvers/following.hpp"

namespace krait::detail {

template <class T>
NestedSolver<T>::NestedSolver(std::shared_ptr<LinearMap<T>> A, const OptionReader& options, bool is_hermitian)
    : A_(std::move(A)), M_(following(A_, options, Rounding::refused)) {
  constexpr Index most_steps = 1000;  // Each is a node of a graph.
  const std::string& prefix = options.prefix();
  const std::string ksp_type = options.choice(request_options(), "ksp_type");
  const Index steps = options.get(settings_options(), "ksp_max_it").integer();
  if (!find_type(catalogue().krylov, ksp_type).make_smoother) {
    std::vector<KrylovType<double>> able = catalogue().krylov;
    std::erase_if(able, [](const auto& type) { return !type.make_smoother; });
    fail("-{}ksp_type {} cannot run inside a preconditioner; these can: {}", prefix, ksp_type, joined_names(able));
  }
  if (steps < 1 || steps > most_steps) fail("-{}ksp_max_it must be from 1 to {}, not {}", prefix, most_steps, steps);
  const KrylovType<T>& type = find_krylov<T>(A_->device().backend(), ksp_type);
  A_->prepare();
  M_->prepare();
  A_->device().comm().agree([&] {
    smoother_ = type.make_smoother({*A_, *M_, static_cast<int>(steps), is_hermitian}, options);
  });

  options_ = fmt::format("-{0}ksp_type {1} -{0}ksp_max_it {2} -{0}pc_type {3}", prefix, ksp_type, steps, M_->type());
  for (const OptionTable table : {type.options, find_type(catalogue().preconditioners, M_->type()).options}) {
    if (const std::string more = options.describe(table); !more.empty()) options_.append(" ").append(more);
  }
}

template <class T>
void NestedSolver<T>::prepare(Iterate<T> scratch) {
  A_->prepare();
  M_->follow_matrix();
  M_->prepare();
  smoother_->prepare(scratch);
}

#define KRAIT_INSTANTIATE(T) template class NestedSolver<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
