#include "solvers/option_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <krait/options.hpp>

#include "comm/same_options.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/options.hpp"
#include "linalg/matrix/matrix.hpp"
#include "solvers/interface/settings.hpp"
#include "solvers/interface/solver_spec.hpp"

namespace krait {
namespace detail {
namespace {

struct Section {
  std::string heading;
  OptionTable table;
  bool takes_prefix = true;
  std::span<const std::string_view> inner_prefixes = {};
};

std::vector<Section> solver_sections() {
  std::vector<Section> sections{{"Choosing a solver", spec_options()}, {"Stopping and reporting", settings_options()}};
  // Methods that share a table stand side by side.
  const auto add = [&](std::string_view option, std::string_view name, OptionTable table) {
    if (table.data() != sections.back().table.data())
      return sections.push_back({fmt::format("For -{} {}", option, name), table});
    sections.back().heading += fmt::format(", {}", name);
  };
  for (const auto& type : catalogue().krylov) {
    if (!type.options.empty()) add("ksp_type", type.name, type.options);
  }
  for (const auto& type : catalogue().preconditioners) {
    if (type.options.empty() && type.inner_prefixes.empty()) continue;
    add("pc_type", type.name, type.options);
    sections.back().inner_prefixes = type.inner_prefixes;
  }
  for (Section& section : sections) {
    if (section.inner_prefixes.empty()) continue;
    section.heading +=
        fmt::format(", whose own solvers take options under -{}", fmt::join(section.inner_prefixes, " and -"));
  }
  return sections;
}

std::vector<Section> all_sections() {
  std::vector<Section> sections = solver_sections();
  sections.push_back({"Matrices", matrix_options(), false});
  sections.push_back({"Files", file_option_table(), false});
  sections.push_back({"The context", context_options(), false});
  return sections;
}

std::vector<std::string_view> inner_prefixes() {
  std::vector<std::string_view> prefixes;
  for (const auto& type : catalogue().preconditioners) {
    prefixes.insert(prefixes.end(), type.inner_prefixes.begin(), type.inner_prefixes.end());
  }
  return prefixes;
}

std::string help_text(const std::string& prefix) {
  std::string text;
  for (const auto& [heading, table, takes_prefix, inner_prefixes] : all_sections()) {
    if (!text.empty()) text += '\n';
    text += help(heading, table, takes_prefix ? prefix : "");
  }
  return text;
}

std::vector<OptionSpec> solver_specs() {
  std::vector<OptionSpec> specs;
  const auto add = [&](OptionTable table) { specs.insert(specs.end(), table.begin(), table.end()); };
  add(spec_options()), add(settings_options());
  for (const auto& type : catalogue().krylov) add(type.options);
  for (const auto& type : catalogue().preconditioners) add(type.options);
  return specs;
}

std::vector<Option> solver_options_under(const std::string& prefix, const OptionStore& options) {
  const std::vector<OptionSpec> specs = solver_specs();
  const std::vector<std::string_view> inner = inner_prefixes();
  std::vector<Option> found;
  for (const auto& [name, option] : options.all()) {
    if (name.starts_with(prefix) && is_known(name.substr(prefix.size()), specs, inner)) found.push_back(option);
  }
  return found;
}

}  // namespace

std::vector<Option> options_of_objects(const OptionStore& options) {
  std::vector<Option> found = solver_options_under({}, options);
  for (const auto& [name, option] : options.all()) {
    if (is_known(name, matrix_options()) || is_known(name, file_option_table())) found.push_back(option);
  }
  return found;
}

void require_same_solver_options(const Context& context, const Options& options) {
  SameOptions same;
  for (const auto& [name, option] : store(options).all()) same.add(option);
  same.require(*runtime(context).comm);
}

void require_same_solver_options(const Context& context, const Options& defaults, const std::string& prefix) {
  const std::string start = canonical_name(prefix);
  SameOptions same;
  same.add("a solver's prefix", start);
  for (const auto& [name, option] : store(defaults).all()) same.add(option, "in a solver's defaults");
  for (const Option& option : solver_options_under(start, store(context.options()))) same.add(option);
  same.require(*runtime(context).comm);
}

OptionStore checked_solver_options(const Options& options) {
  OptionStore copy;  // It has been asked about no name, so none is excused.
  copy.add(store(options));
  if (!copy.arguments().empty())
    fail("expected an option, which starts with '-', but found {}", quote(copy.arguments()[0]));
  for (const OptionTable table : {matrix_options(), file_option_table(), context_options()}) {
    for (const auto& [name, option] : copy.all()) {
      if (std::ranges::count(table, name, &OptionSpec::name) > 0)
        fail("{} is the Context's, not a Solver's", option.title());
    }
  }
  check(copy, solver_specs(), inner_prefixes());
  return copy;
}

OptionReader solver_option_reader(const Context& context, const Options& defaults, const std::string& prefix) {
  Runtime& shared = runtime(context);
  if (shared.wants_help && shared.prefixes_helped.insert(prefix).second && context.rank() == 0)
    print_now(help_text(prefix));
  return OptionReader(store(*shared.options), checked_solver_options(defaults), prefix);
}

}  // namespace detail

std::string options_help() { return detail::help_text({}); }

void check_options(const Options& options) {
  using namespace detail;
  const OptionStore copy = store(options);  // Checking an option is not using it.
  std::vector<OptionSpec> specs;
  for (const Section& section : all_sections()) specs.insert(specs.end(), section.table.begin(), section.table.end());
  check(copy, specs, inner_prefixes());
  const SolverSpec possible{OptionReader(copy)};
}

}  // namespace krait
