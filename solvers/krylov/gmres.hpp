#pragma once

#include "solvers/interface/krylov_method.hpp"

namespace krait::detail::KRAIT_BACKEND {

// When right-preconditioned GMRES stores the vectors M v: only if M varies or rounds, or always, as in FGMRES.
enum class Flexibility { if_needed, always };

OptionTable gmres_options();

template <class T>
std::unique_ptr<KrylovMethod<T>> make_gmres(const KrylovSystem<T>& system, const OptionReader& reader,
                                            Flexibility flexibility);

}  // namespace krait::detail::KRAIT_BACKEND
