#include "solvers/interface/solver_spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "core/fail.hpp"

namespace krait::detail {
namespace {

template <class Type>
std::string joined_names(const std::vector<Type>& types) {
  std::string names;
  for (const Type& type : types) names.append(names.empty() ? "" : "|").append(type.name);
  return names;
}

std::optional<Variant> variant_for(Ksp method, std::optional<Side> side, std::optional<NormType> norm) {
  const std::span<const Variant> variants = about(method).variants;
  for (const Variant variant : variants) {
    // The test is off only on request, or where the method has none.
    const bool norm_fits = norm ? variant.norm == *norm : variant.norm != NormType::none || variants.size() == 1;
    if (norm_fits && variant.side == side.value_or(variant.side)) return variant;
  }
  return std::nullopt;
}

void require_possible(const SolverSpec& spec) {
  if (spec.method && spec.wants_spectrum && !about(*spec.method).estimates_spectrum)
    fail("-ksp_type {} does not estimate eigenvalues; {} do", name(*spec.method), spectrum_estimators("and"));
  if (choice_of(spec.method.value_or(Ksp::cg), spec) || (!spec.method && choice_of(Ksp::gmres, spec))) return;

  std::string asked;
  if (spec.side) asked.append(" -ksp_pc_side ").append(name(*spec.side));
  if (spec.norm) asked.append(" -ksp_norm_type ").append(name(*spec.norm));
  std::vector<std::string> offers;
  if (!spec.method) fail("no Krylov method runs with{}", asked);
  for (const Variant variant : about(*spec.method).variants)
    offers.push_back(fmt::format("{} with {}", name(variant.side), name(variant.norm)));
  fail("-ksp_type {} does not run with{}; its sides and norms are: {}", name(*spec.method), asked,
       fmt::join(offers, ", "));
}

}  // namespace

std::string_view name(Side side) { return side == Side::left ? "left" : "right"; }

std::string_view name(NormType norm) {
  static const std::vector<std::string> names = choices_in(parameter::norm.choices);
  return names[static_cast<std::size_t>(norm)];
}

OptionTable spec_options() {
  using enum OptionSpec::Type;
  // Programs can register names, so the lists are brought up to date when the catalogue has grown.
  thread_local std::string ksp_types, pc_types;
  thread_local std::array<OptionSpec, 11> table;
  thread_local std::size_t listed = 0;
  const std::size_t count = catalogue().krylov.size() + catalogue().preconditioners.size();
  if (std::exchange(listed, count) == count) return table;
  const auto update = [](std::string& list, const std::string& names) {
    if (list != names) list = names;
  };
  update(ksp_types, joined_names(catalogue().krylov));
  update(pc_types, joined_names(catalogue().preconditioners));
  static const std::string spectrum_help =
      "With " + spectrum_estimators("or") +
      ", estimate the eigenvalues and the condition number of the preconditioned matrix.";
  table = std::to_array<OptionSpec>({
      {"ksp_type", choice, "", "The Krylov method. Default: from the matrix and the preconditioner.", ksp_types},
      {"pc_type", choice, "", "The preconditioner. Default: from the matrix, with others to fall back on.", pc_types},
      {"ksp_pc_side", choice, "", "Where the preconditioner stands. Default: left, for a named method.",
       parameter::side.choices},
      {"ksp_norm_type", choice, "",
       "The norm that is monitored and tested. Default: preconditioned, for a named method.", parameter::norm.choices},
      {"ksp_auto_direct", flag, "true",
       "Whether Krait's own choice may be a direct solve. Without that, no factor holds over ten times the nonzeros."},
      {"ksp_presolve", flag, "",
       "Solve the rows that fix an unknown first, and undo signs and scales that hide the matrix's kind. Default: "
       "where Krait chooses the method or the preconditioner."},
      {"ksp_constant_null_space", flag, "false", "Declare the constants as the matrix's null space, if it has none."},
      {"ksp_compute_eigenvalues", flag, "false", spectrum_help},
      {.name = "ksp_compute_singularvalues", .choices = "true", .alias_of = "ksp_compute_eigenvalues"},
      {"ksp_view_eigenvalues", flag, "false", "Also print them."},
      {"ksp_view_singularvalues", flag, "false", "Print the condition number only."},
  });
  return table;
}

SolverSpec::SolverSpec(OptionReader given) : options(std::move(given)) {
  const OptionTable table = spec_options();
  const auto is_set = [&](std::string_view name) { return options.get(table, name).flag(); };
  method = options.choice(table, parameter::ksp_type);
  preconditioner = options.choice(table, parameter::pc_type);
  side = options.choice(table, parameter::side);
  norm = options.choice(table, parameter::norm);
  if (options.get(table, "ksp_presolve").was_given()) presolves = is_set("ksp_presolve");
  prints_eigenvalues = is_set("ksp_view_eigenvalues");
  prints_condition = is_set("ksp_view_singularvalues") || prints_eigenvalues;
  wants_spectrum = is_set("ksp_compute_eigenvalues") || prints_condition;
  allows_direct_solve = is_set("ksp_auto_direct");
  try {
    require_possible(*this);
  } catch (const Error& error) {
    if (options.prefix().empty()) throw;
    fail("under the prefix {}: {}", options.prefix(), error.what());
  }
}

bool SolverSpec::has_fixed_steps() const {
  return method && about(*method).make_smoother && (method == Ksp::preonly || norm == NormType::none);
}

// An automatically chosen method monitors the unpreconditioned norm, unless the spec rules that out.
std::optional<MethodChoice> choice_of(Ksp method, const SolverSpec& spec) {
  std::optional<Variant> variant;
  if (!spec.method && !spec.norm) variant = variant_for(method, spec.side, NormType::unpreconditioned);
  if (!variant) variant = variant_for(method, spec.side, spec.norm);
  if (!variant) return std::nullopt;
  const bool is_cocg =
      method == Ksp::cg && spec.options.choice(about(method).options, parameter::cg_type) == CgType::symmetric;
  return MethodChoice{method, *variant, !spec.method || spec.krait_chose_preconditioner, is_cocg};
}

}  // namespace krait::detail
