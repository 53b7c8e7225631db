#include "solvers/interface/catalogue.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace krait::detail {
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
const Type* named(const std::vector<Type>& types, std::string_view name) {
  const auto found = std::ranges::find(types, name, &Type::name);
  return found == types.end() ? nullptr : &*found;
}

template <class Type, class Id>
const Type& find_in(const std::vector<Type>& built_in, const std::vector<Type>& of_users, Id id) {
  if (static_cast<std::size_t>(id) < built_in.size()) return built_in[static_cast<std::size_t>(id)];
  const Type* type = named(of_users, name(id));
  if (!type) fail("'{}' is registered, but not for this scalar type", name(id));
  return *type;
}

// Validates a new name, and returns it in lower case, in static storage.
template <class Type>
std::string_view claim(std::string_view given, const std::vector<Type>& built_in, const std::vector<Type>& of_users) {
  static std::deque<std::string> names;
  const std::string name = lowercase(std::string(given));
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    fail("a method's name is letters, digits and underscores, not {}", quote(std::string(given)));
  }
  if (named(built_in, name) || named(of_users, name)) fail("the name '{}' is taken", name);
  return names.emplace_back(name);
}

}  // namespace

const Methods<double>& catalogue() { return growing_catalogue(); }

const PreconditionerType<double>& about(std::optional<Pc> preconditioner) {
  static const PreconditionerType<double> untyped{};
  return preconditioner ? catalogue().preconditioners[static_cast<std::size_t>(*preconditioner)] : untyped;
}

std::string_view name(Ksp method) { return about(method).name; }
std::string_view name(Pc preconditioner) { return about(preconditioner).name; }

bool names_users_code(const OptionReader& options) {
  const auto names_any = [&](const auto& all, const auto& built_in) {
    return std::any_of(all.begin() + std::ssize(built_in), all.end(),
                       [&](const auto& type) { return options.gives(type.name); });
  };
  const Methods<double>& built_in = table<Methods<double>>(Backend::cpu);
  return names_any(catalogue().krylov, built_in.krylov) ||
         names_any(catalogue().preconditioners, built_in.preconditioners);
}

std::string spectrum_estimators(std::string_view conjunction) {
  std::vector<std::string_view> names;
  for (const KrylovType<double>& type : catalogue().krylov) {
    if (type.estimates_spectrum) names.push_back(type.name);
  }
  return fmt::format("{} {} {}", fmt::join(names.begin(), names.end() - 1, ", "), conjunction, names.back());
}

template <class T>
const KrylovType<T>& krylov_type(Backend backend, Ksp method) {
  return find_in(table<Methods<T>>(backend).krylov, registered<T>().krylov, method);
}

template <class T>
const PreconditionerType<T>& preconditioner_type(Backend backend, Pc preconditioner) {
  return find_in(table<Methods<T>>(backend).preconditioners, registered<T>().preconditioners, preconditioner);
}

template <class T>
void add_to_catalogue(KrylovType<T> type) {
  type.name = claim(type.name, table<Methods<T>>(Backend::cpu).krylov, registered<T>().krylov);
  if (!named(catalogue().krylov, type.name)) growing_catalogue().krylov.push_back({type.name, type.variants, {}, {}});
  registered<T>().krylov.push_back(std::move(type));
}

template <class T>
void add_to_catalogue(PreconditionerType<T> type) {
  type.name = claim(type.name, table<Methods<T>>(Backend::cpu).preconditioners, registered<T>().preconditioners);
  if (!named(catalogue().preconditioners, type.name))
    growing_catalogue().preconditioners.push_back({.name = type.name, .make = nullptr, .is_users = true});
  registered<T>().preconditioners.push_back(std::move(type));
}

#define KRAIT_INSTANTIATE(T)                                              \
  template const KrylovType<T>& krylov_type(Backend, Ksp);                \
  template const PreconditionerType<T>& preconditioner_type(Backend, Pc); \
  template void add_to_catalogue(KrylovType<T>);                          \
  template void add_to_catalogue(PreconditionerType<T>);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
