#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <krait/registry.hpp>

#include "core/text.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/matrix/matrix.hpp"
#include "linalg/vector/vector_data.hpp"
#include "solvers/interface/methods.hpp"

namespace krait {
namespace detail {
namespace {

Methods<double>& growing_catalogue() {
  static Methods<double> all = table<Methods<double>>(Backend::cpu);
  return all;
}

template <class T>
Methods<T>& registered() {
  static Methods<T> methods;
  return methods;
}

template <class Type>
bool has(const std::vector<Type>& types, std::string_view name) {
  return std::ranges::count(types, name, &Type::name) > 0;
}

template <class Type>
const Type& find_in(const std::vector<Type>& built_in, const std::vector<Type>& of_users, std::string_view name) {
  if (has(built_in, name)) return find_type(built_in, name);
  if (!has(of_users, name)) fail("'{}' is registered, but not for this scalar type", name);
  return find_type(of_users, name);
}

// Returns the name in lower case, in storage that lasts.
template <class Type>
std::string_view claim(const std::string& given, const std::vector<Type>& built_in, const std::vector<Type>& of_users) {
  static std::deque<std::string> names;
  const std::string name = lowercase(given);
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    fail("a method's name is letters, digits and underscores, not {}", quote(given));
  }
  if (has(built_in, name) || has(of_users, name)) fail("the name '{}' is taken", name);
  return names.emplace_back(name);
}

template <class Handle, class T>
Handle handle_to(const LinearOperator<T>& map) {
  return Access::wrap<Handle>(std::const_pointer_cast<LinearOperator<T>>(map.shared_from_this()));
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

const Methods<double>& catalogue() { return growing_catalogue(); }

const PreconditionerType<double>& preconditioner_traits(std::string_view name) {
  static const PreconditionerType<double> unknown{};
  return has(catalogue().preconditioners, name) ? find_type(catalogue().preconditioners, name) : unknown;
}

std::string spectrum_estimators(std::string_view conjunction) {
  std::vector<std::string_view> names;
  for (const KrylovType<double>& type : catalogue().krylov) {
    if (type.estimates_spectrum) names.push_back(type.name);
  }
  return fmt::format("{} {} {}", fmt::join(names.begin(), names.end() - 1, ", "), conjunction, names.back());
}

template <class T>
const KrylovType<T>& find_krylov(Backend backend, std::string_view name) {
  return find_in(table<Methods<T>>(backend).krylov, registered<T>().krylov, name);
}

template <class T>
const PreconditionerType<T>& find_preconditioner(Backend backend, std::string_view name) {
  return find_in(table<Methods<T>>(backend).preconditioners, registered<T>().preconditioners, name);
}

#define KRAIT_INSTANTIATE_LOOKUP(T)                                     \
  template const KrylovType<T>& find_krylov(Backend, std::string_view); \
  template const PreconditionerType<T>& find_preconditioner(Backend, std::string_view);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE_LOOKUP)

}  // namespace detail

using namespace detail;

template <class T>
void register_krylov_method(const std::string& name, std::function<void(const KrylovProblem<T>&)> solve) {
  if (!solve) fail("a Krylov method needs a function");
  auto& types = registered<Value<T>>().krylov;
  const std::string_view key = claim(name, table<Methods<Value<T>>>(Backend::cpu).krylov, types);
  const auto make = [solve = std::move(solve)](const KrylovSystem<Value<T>>& system, const OptionReader& options) {
    return std::make_unique<UsersMethod<T>>(system, options.prefix(), solve);
  };
  types.push_back({.name = key, .variants = users_variants, .make = make, .can_pause = false});
  if (!has(catalogue().krylov, key)) growing_catalogue().krylov.push_back({key, users_variants, {}, nullptr});
}

template <class T>
void register_preconditioner(const std::string& name,
                             std::function<Operator<T>(const CsrMatrix<T>&, const std::string&)> build) {
  if (!build) fail("a preconditioner needs a function");
  auto& types = registered<Value<T>>().preconditioners;
  const std::string_view key = claim(name, table<Methods<Value<T>>>(Backend::cpu).preconditioners, types);
  const auto make = [key, build = std::move(build)](const PreconditionerRequest<Value<T>>& request) {
    const LinearOperator<Value<T>>& A = request.matrix(key);
    std::shared_ptr<LinearOperator<Value<T>>> M;
    A.device().comm().share_errors_or_abort([&] {
      const NoTraps::Pause users_traps;
      M = operator_of(build(handle_to<CsrMatrix<T>>(A), request.options.prefix()));
    });
    require_same_layout(key, "the preconditioner's rows", M->rows(), "the matrix", A.rows());
    require_same_layout(key, "the preconditioner's columns", M->columns(), "the matrix", A.rows());
    return M;
  };
  types.push_back({key, {}, make});
  if (!has(catalogue().preconditioners, key))
    growing_catalogue().preconditioners.push_back({.name = key, .make = nullptr, .is_users = true});
}

#define KRAIT_INSTANTIATE(T)                                                                              \
  template void register_krylov_method(const std::string&, std::function<void(const KrylovProblem<T>&)>); \
  template void register_preconditioner(const std::string&,                                               \
                                        std::function<Operator<T>(const CsrMatrix<T>&, const std::string&)>);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
