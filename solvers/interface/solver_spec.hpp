#pragma once

#include <optional>

#include "solvers/interface/catalogue.hpp"

namespace krait::detail {

// The configuration of one solver in a tree of nested solvers. Krait chooses the fields that are empty.
struct SolverSpec {
  // Throws if the options contradict each other.
  explicit SolverSpec(OptionReader given);

  // Returns a copy in which `defaults` apply wherever the user has given no value.
  SolverSpec with(const Defaults& defaults) const { return SolverSpec(options.with_defaults(defaults)); }

  Needs needs() const { return method ? about(*method).needs : Needs::nothing; }

  // Whether it is a polynomial in M A of a fixed degree, which a Smoother can run.
  bool has_fixed_steps() const;

  OptionReader options;  // For the methods' own parameters, and the specs of inner solvers.
  std::optional<Ksp> method;
  std::optional<Pc> preconditioner;
  std::optional<Side> side;
  std::optional<NormType> norm;
  std::optional<bool> presolves;
  bool wants_spectrum;
  bool prints_eigenvalues;
  bool prints_condition;
  bool allows_direct_solve;
  bool krait_chose_preconditioner = false;  // If so, a failure may fall back to another one.
  bool is_for_standard_form = false;        // The preconditioner was chosen for that form of the matrix.
};

OptionTable spec_options();

struct MethodChoice {
  Ksp method;
  Variant variant;
  bool is_automatic;     // Krait chose it or its preconditioner, so the true residual must meet the tolerance.
  bool is_cocg = false;  // It is CG for complex symmetric matrices.

  bool operator==(const MethodChoice&) const = default;
};

// Returns the method with the side and norm that fit the spec, if it has such a variant.
std::optional<MethodChoice> choice_of(Ksp method, const SolverSpec& spec);

}  // namespace krait::detail
