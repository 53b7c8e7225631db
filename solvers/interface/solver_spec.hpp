// What a solver is built for, as typed values.
#pragma once

#include <optional>

#include "solvers/interface/catalogue.hpp"

namespace krait::detail {

// One node of the tree of nested solvers. What is empty, Krait chooses.
struct SolverSpec {
  // Throws if no matrix could be solved in this way.
  explicit SolverSpec(OptionReader given);

  // The same, with Krait's choices beneath what the user has given.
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
  bool krait_chose_preconditioner = false;  // If so, another may follow its failure.
  bool is_for_standard_form = false;        // The preconditioner was chosen for that form of the matrix.
};

OptionTable spec_options();

// A Krylov method as it is run.
struct MethodChoice {
  Ksp method;
  Variant variant;
  bool is_automatic;  // Krait chose it or its preconditioner, so the true residual must meet the tolerance.

  bool operator==(const MethodChoice&) const = default;
};

// The variant in which the spec would run that method, if the method has one that fits.
std::optional<MethodChoice> choice_of(Ksp method, const SolverSpec& spec);

}  // namespace krait::detail
