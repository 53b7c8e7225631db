#include "core/option_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/fail.hpp"
#include "core/petsc_names.hpp"
#include "core/text.hpp"

namespace krait::detail {
namespace {

using Type = OptionSpec::Type;

constexpr int deepest_nesting = 16;

const OptionSpec* find(OptionTable table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &OptionSpec::name);
  return found == table.end() ? nullptr : &*found;
}

void check_range(const Option& option, double value, const OptionSpec& spec) {
  if (value == -1 && spec.takes_minus_one) return;
  if (value < spec.least) fail("{} must be at least {}, not {}", option.title(), spec.least, option.text());
  if (value >= spec.below && std::isfinite(spec.below)) {
    fail("{} must be less than {}, not {}", option.title(), spec.below, option.text());
  }
}

void check_choice(const Option& option, const OptionSpec& spec) {
  const std::vector<std::string> choices = choices_in(spec.choices);
  const std::string value = lowercase(option.text());
  if (std::ranges::find(choices, value) != choices.end()) return;
  if (const std::string advice = advice_on_value(spec.name, value); !advice.empty())
    fail("{}: Krait has no {}; {}", option.title(), quote(option.text()), advice);
  fail("{}: unknown value {}; the nearest is '{}' (choose from {})", option.title(), quote(option.text()),
       nearest(value, choices), fmt::join(choices, ", "));
}

std::string value_syntax(const OptionSpec& spec) {
  switch (spec.type) {
    case Type::flag: return "";
    case Type::integer: return " N";
    case Type::real: return " X";
    case Type::reals: return " X,X,...";
    case Type::choice: return fmt::format(" {}", spec.choices);
    case Type::text: return " FILE";
    case Type::viewer: return " binary[:FILE]";
  }
  return "";
}

// Puts the last of the option's spellings in one source into `last`. `given_as` finds a spelling there, or null.
template <class Find>
void take_last_given(Option& last, OptionTable table, std::string_view name, const Find& given_as) {
  int order = 0;
  for (const OptionSpec& spec : table) {
    if (spec.name != name && spec.alias_of != name) continue;
    const Option* given = given_as(spec.name);
    if (!given) continue;
    if (std::holds_alternative<std::monostate>(given->typed)) check(*given, spec);
    const bool stands_for_value = spec.type == Type::flag && spec.name != name;
    if (order > given->order || (stands_for_value && !given->flag())) continue;
    last = *given, order = given->order;
    if (stands_for_value) last.value = spec.choices;
  }
}

// Of the prefix that the name starts with, or 0. A '*' in a prefix stands for any word.
std::size_t prefix_length(std::string_view name, std::string_view prefix) {
  const std::string_view head = prefix.substr(0, prefix.find('*'));
  if (!name.starts_with(head)) return 0;
  if (head == prefix) return head.size();
  const std::size_t end = name.find('_', head.size());
  return end == std::string_view::npos ? 0 : end + 1;
}

// The spec of a name that may stand behind prefixes.
const OptionSpec* find(OptionTable table, std::string_view name, std::span<const std::string_view> prefixes,
                       int depth = 0) {
  if (const OptionSpec* spec = find(table, name); spec || depth == deepest_nesting) return spec;
  for (const std::string_view prefix : prefixes) {
    const std::size_t length = prefix_length(name, prefix);
    if (const OptionSpec* spec = length > 0 ? find(table, name.substr(length), prefixes, depth + 1) : nullptr)
      return spec;
  }
  return nullptr;
}

// Every known name, behind each run of prefixes that this one starts with.
void add_candidates(std::set<std::string>& names, const std::string& name, std::size_t skipped, OptionTable table,
                    std::span<const std::string_view> prefixes, int depth = 0) {
  for (const OptionSpec& spec : table) names.insert(name.substr(0, skipped) + std::string(spec.name));
  for (const std::string_view prefix : prefixes) {
    const std::size_t length = prefix_length(std::string_view(name).substr(skipped), prefix);
    if (length == 0) continue;
    if (depth == deepest_nesting) fail("option {}: solvers nest at most {} deep", quote('-' + name), deepest_nesting);
    add_candidates(names, name, skipped + length, table, prefixes, depth + 1);
  }
}

// Adds the options that have the prefix, without it, in the order in which they were given.
void add_inner(OptionStore& to, const OptionStore& from, std::string_view prefix) {
  std::vector<Option> options;
  for (const auto& [name, option] : from.all()) {
    if (name.starts_with(prefix)) options.push_back(option);
  }
  std::ranges::sort(options, {}, &Option::order);
  for (const Option& option : options)
    to.set(option.name.substr(prefix.size()), option.value, option.place, option.typed);
}

}  // namespace

std::vector<std::string> choices_in(std::string_view list) {
  std::vector<std::string> choices;
  for (const auto word : std::views::split(list, '|')) choices.emplace_back(word.begin(), word.end());
  return choices;
}

// Not fmt::join: on doubles, g++ 13 finds a false overflow in fmt 9.
std::string with_commas(const std::vector<double>& numbers) {
  std::string text;
  for (const double number : numbers) text += fmt::format("{}{}", text.empty() ? "" : ",", number);
  return text;
}

void check(const Option& option, const OptionSpec& spec) {
  switch (spec.type) {
    case Type::flag:
      if (spec.choices.empty() || option.value != spec.choices) option.flag();
      break;
    case Type::integer: check_range(option, static_cast<double>(option.integer()), spec); break;
    case Type::real: check_range(option, option.real(), spec); break;
    case Type::reals: option.reals(); break;
    case Type::choice: check_choice(option, spec); break;
    case Type::text: option.text(); break;
    case Type::viewer: break;
  }
}

void check(const OptionStore& options, OptionTable known, std::span<const std::string_view> prefixes) {
  for (const auto& [name, option] : options.all()) {
    if (const OptionSpec* spec = find(known, name, prefixes)) {
      check(option, *spec);
    } else if (!options.asked().contains(name)) {
      if (const std::string advice = advice_on_option(name); !advice.empty())
        fail("unknown {}; {}", option.title(), advice);
      std::set<std::string> names = options.asked();
      add_candidates(names, name, 0, known, prefixes);
      fail("unknown {}; the nearest is -{}", option.title(), nearest(name, {names.begin(), names.end()}));
    }
  }
}

bool is_known(std::string_view name, OptionTable known, std::span<const std::string_view> prefixes) {
  return find(known, name, prefixes) != nullptr;
}

std::string help(std::string_view heading, OptionTable table, std::string_view prefix) {
  std::string text = fmt::format("{}\n", heading);
  for (const OptionSpec& spec : table) {
    if (spec.help.empty() && spec.alias_of.empty()) continue;
    text += fmt::format("  -{}{}{}\n      ", prefix, spec.name, value_syntax(spec));
    if (spec.alias_of.empty()) {
      text += spec.help;
      if (!spec.fallback.empty() && spec.fallback != "false") text += fmt::format(" Default: {}.", spec.fallback);
    } else {
      text += fmt::format("The same as -{}{}", prefix, spec.alias_of);
      text += spec.type == Type::flag ? fmt::format(" {}.", spec.choices) : ".";
    }
    text += '\n';
  }
  return text;
}

OptionReader::OptionReader(const OptionStore& run_time, OptionStore defaults, std::string prefix)
    : run_time_(&run_time), defaults_(std::move(defaults)), prefixes_{std::move(prefix)} {}

OptionReader OptionReader::inner(std::span<const std::string> prefixes) const {
  OptionReader reader(*run_time_);
  reader.prefixes_.clear();
  for (const std::string& outer : prefixes_) {
    for (const std::string& prefix : prefixes) reader.prefixes_.push_back(outer + prefix);
  }
  for (const std::string& prefix : prefixes) {
    add_inner(reader.defaults_, defaults_, prefix);
    add_inner(reader.overrides_, overrides_, prefix);
  }
  return reader;
}

OptionReader OptionReader::with_defaults(const Defaults& defaults) const {
  OptionReader reader = *this;
  reader.defaults_ = {};
  for (const auto& [name, value] : defaults.values()) reader.defaults_.set(name, value.second, {}, value.first);
  reader.defaults_.add(defaults_);
  return reader;
}

Option OptionReader::get(OptionTable table, std::string_view name) const {
  const OptionSpec* spec = find(table, name);
  if (!spec) throw std::logic_error(fmt::format("option -{} is missing from its table", name));
  Option option{std::string(name), std::string(spec->fallback), {}};
  // Only the run-time options need to note that they were asked for.
  const auto take_own = [&](const std::map<std::string, Option>& own) {
    if (own.empty()) return;
    take_last_given(option, table, name, [&](std::string_view spelling) {
      const auto found = std::ranges::find_if(own, [&](const auto& given) { return given.first == spelling; });
      return found == own.end() ? nullptr : &found->second;
    });
  };
  take_own(defaults_.all());
  for (const std::string& prefix : prefixes_) {
    if (run_time_->all().empty()) break;
    take_last_given(option, table, name,
                    [&](std::string_view spelling) { return run_time_->find(prefix + std::string(spelling)); });
  }
  take_own(overrides_.all());
  return option;
}

Index OptionReader::integer_or(OptionTable table, std::string_view name, Index usual) const {
  const Option option = get(table, name);
  return option.was_given() ? option.integer() : usual;
}

double OptionReader::real_or(OptionTable table, std::string_view name, double usual) const {
  const Option option = get(table, name);
  return option.was_given() ? option.real() : usual;
}

std::string OptionReader::choice(OptionTable table, std::string_view name) const {
  return lowercase(get(table, name).text());
}

std::optional<int> OptionReader::place_of_choice(OptionTable table, std::string_view name) const {
  const Option option = get(table, name);
  if (const auto* place = std::get_if<Index>(&option.typed)) return static_cast<int>(*place);
  const std::string chosen = lowercase(option.text());
  if (chosen.empty()) return std::nullopt;
  const std::vector<std::string> choices = choices_in(find(table, name)->choices);
  return static_cast<int>(std::ranges::find(choices, chosen) - choices.begin());
}

OptionStore OptionReader::given_under(std::string_view inner) const {
  OptionStore given;
  add_inner(given, defaults_, inner);
  for (const std::string& outer : prefixes_) add_inner(given, *run_time_, outer + std::string(inner));
  add_inner(given, overrides_, inner);
  return given;
}

bool OptionReader::gives(std::string_view value) const {
  const auto has_it = [&](const auto& given) { return lowercase(given.second.value.value_or("")) == value; };
  return std::ranges::any_of(given_under("").all(), has_it);
}

std::string OptionReader::describe_inner(std::string_view inner) const {
  const OptionStore given = given_under(inner);
  std::vector<std::string> parts;
  for (const auto& [name, option] : given.all()) {
    parts.push_back(
        fmt::format("-{}{}{}{}{}", prefix(), inner, name, option.value ? " " : "", option.value.value_or("")));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string OptionReader::describe(OptionTable table, Listing listing) const {
  OptionStore copy;  // Listing an option is not using it.
  copy.add(*run_time_);
  OptionReader reader = *this;
  reader.run_time_ = &copy;
  std::vector<std::string> parts;
  for (const OptionSpec& spec : table) {
    if (!spec.alias_of.empty()) continue;
    const Option option = reader.get(table, spec.name);
    const std::string value = option.value.value_or("true");
    if (value.empty() || (listing == Listing::given && !option.was_given())) continue;
    parts.push_back(fmt::format("-{}{} {}", prefix(), spec.name, value));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace krait::detail
