// Turns a program's own Krylov methods and preconditioners into entries of the catalogue.
#include <array>
#include <krait/registry.hpp>

#include "core/text.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/matrix/matrix.hpp"
#include "linalg/vector/vector_data.hpp"
#include "solvers/driver/preconditioner_slot.hpp"

namespace krait {
namespace detail {
namespace {

// The user may keep the handle, so it owns the operator's parts too.
template <class Handle, class T>
Handle handle_to(const LinearOperator<T>& A) {
  auto owners = std::make_shared<std::vector<std::shared_ptr<const LinearOperator<T>>>>(1, A.shared_from_this());
  for (const LinearOperator<T>* child : A.children()) owners->push_back(child ? child->shared_from_this() : nullptr);
  return Access::wrap<Handle>(std::shared_ptr<LinearOperator<T>>(owners, const_cast<LinearOperator<T>*>(&A)));
}

constexpr auto users_variants =
    std::to_array<Variant>({{Side::left, NormType::unpreconditioned}, {Side::left, NormType::none}});

template <class T>
class UsersMethod final : public KrylovMethod<Value<T>> {
 public:
  using Function = std::function<void(const KrylovProblem<T>&)>;

  UsersMethod(const KrylovSystem<Value<T>>& system, std::string prefix, Function function)
      : system_(system),
        prefix_(std::move(prefix)),
        function_(std::move(function)),
        storage_(system.A.device(), system.A.local_rows(), "a method's solution") {}

  void solve() override {
    const Layout& layout = system_.A.rows();
    storage_.zero();
    x_.emplace(lend<T>(layout, storage_.data()));
    int norms = 0;
    const auto goes_on = [&](double norm) {
      const NoTraps no_traps;
      return system_.iteration.report(static_cast<Real<T>>(norm), norms++ == 0 ? 0 : 1);
    };
    system_.A.device().comm().share_errors_or_abort([&] {
      const NoTraps::Pause users_traps;
      function_({handle_to<Operator<T>>(system_.A), handle_to<Operator<T>>(system_.M), lend<T>(layout, system_.rhs),
                 *x_, goes_on, prefix_});
      if (norms == 0) fail("a registered Krylov method returned without calling goes_on");
    });
    system_.iteration.end(Reason::diverged_breakdown);
  }

  void form_solution() override { take_back(x_.value(), system_.A.rows(), system_.work); }

 private:
  KrylovSystem<Value<T>> system_;
  std::string prefix_;
  Function function_;
  Buffer<Value<T>> storage_;
  std::optional<Vector<T>> x_;
};

}  // namespace

}  // namespace detail

using namespace detail;

template <class T>
void register_krylov_method(const std::string& name, std::function<void(const KrylovProblem<T>&)> solve) {
  if (!solve) fail("a Krylov method needs a function");
  const auto make = [solve = std::move(solve)](const KrylovSystem<Value<T>>& system, const OptionReader& options) {
    return std::make_unique<UsersMethod<T>>(system, options.prefix(), solve);
  };
  add_to_catalogue(KrylovType<Value<T>>{.name = name, .variants = users_variants, .make = make, .can_pause = false});
}

template <class T>
void register_preconditioner(const std::string& name,
                             std::function<Operator<T>(const CsrMatrix<T>&, const std::string&)> build) {
  if (!build) fail("a preconditioner needs a function");
  const auto make = [key = lowercase(name), build = std::move(build)](const PreconditionerRequest<Value<T>>& request) {
    const LinearOperator<Value<T>>& A = request.matrix(key);
    std::shared_ptr<LinearOperator<Value<T>>> M;
    A.device().comm().share_errors_or_abort([&] {
      const NoTraps::Pause users_traps;
      M = operator_of(build(handle_to<CsrMatrix<T>>(A), request.options.prefix()));
    });
    require_same_layout(key, "the preconditioner's rows", M->rows(), "the matrix", A.rows());
    require_same_layout(key, "the preconditioner's columns", M->columns(), "the matrix", A.rows());
    return as_preconditioner(std::move(M));
  };
  add_to_catalogue(PreconditionerType<Value<T>>{name, {}, make});
}

#define KRAIT_INSTANTIATE(T)                                                                              \
  template void register_krylov_method(const std::string&, std::function<void(const KrylovProblem<T>&)>); \
  template void register_preconditioner(const std::string&,                                               \
                                        std::function<Operator<T>(const CsrMatrix<T>&, const std::string&)>);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
