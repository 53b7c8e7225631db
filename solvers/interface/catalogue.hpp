// The descriptions of all Krylov methods and preconditioners, built in or registered.
#pragma once

#include <vector>

#include "exec/backends.hpp"
#include "solvers/interface/krylov_method.hpp"

namespace krait::detail {

// In the order of Ksp and Pc.
template <class T>
struct Methods {
  std::vector<KrylovType<T>> krylov;
  std::vector<PreconditionerType<T>> preconditioners;
};

// For names, options and traits, which do not depend on the back end or the scalar type.
const Methods<double>& catalogue();
inline const KrylovType<double>& about(Ksp method) { return catalogue().krylov[static_cast<std::size_t>(method)]; }

// An operator supplied by the user has no type, and gets the default traits.
const PreconditionerType<double>& about(std::optional<Pc> preconditioner);

// The descriptions whose `make` can be called. These throw if a method was registered only for other scalar types.
template <class T>
const KrylovType<T>& krylov_type(Backend backend, Ksp method);
template <class T>
const PreconditionerType<T>& preconditioner_type(Backend backend, Pc preconditioner);

// Register a user's method. These throw if the name is invalid or taken.
template <class T>
void add_to_catalogue(KrylovType<T> type);
template <class T>
void add_to_catalogue(PreconditionerType<T> type);

// Whether the options name a method or a preconditioner that the program has registered, for any inner solver too.
bool names_users_code(const OptionReader& options);

// The methods that estimate the spectrum, as in "a, b and c".
std::string spectrum_estimators(std::string_view conjunction);

}  // namespace krait::detail
