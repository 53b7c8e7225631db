// Each part of Krait declares its options once, in a table. Checking, reading, -help and -ksp_view derive from it.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/option_store.hpp"

namespace krait::detail {

struct OptionSpec {
  enum class Type { flag, integer, real, reals, choice, text, viewer };

  std::string_view name;
  Type type = Type::flag;
  std::string_view fallback = {};  // Empty where Krait chooses.
  std::string_view help = {};      // Empty if the help of the one before covers it.
  std::string_view choices = {};   // Joined by '|'. A flag may take one such value too.
  double least = 0;                // A number must be at least `least`, and less than `below`.
  double below = std::numeric_limits<int>::max() + 1.0;
  std::string_view alias_of = {};  // Another spelling of that option. A flag stands for the value in `choices`.
  bool takes_minus_one = false;    // For the default, as PETSc's PETSC_DETERMINE.
};

using OptionTable = std::span<const OptionSpec>;

// The words of a list that is joined by '|'.
std::vector<std::string> choices_in(std::string_view list);

// As an option of the type `reals` takes them.
std::string with_commas(const std::vector<double>& numbers);

// Throws unless the option's value is one that the spec allows.
void check(const Option& option, const OptionSpec& spec);

// Throws for a bad value, or a name that is not in `known` and that nobody has asked the store about.
// A known name may stand behind any of the prefixes, also several. In those, '*' stands for any word.
void check(const OptionStore& options, OptionTable known, std::span<const std::string_view> prefixes = {});

// Whether the name is in `known`, behind such prefixes or none.
bool is_known(std::string_view name, OptionTable known, std::span<const std::string_view> prefixes = {});

std::string help(std::string_view heading, OptionTable table, std::string_view prefix);

// An option's name together with the type of its value, so that the compiler checks what code sets and reads. An enum's
// values stand in the order of the choices.
template <class Value>
struct Parameter {
  std::string_view name;
  std::string_view choices = {};
};

// Values that Krait chooses for parameters. Whatever the user gives overrides them.
class Defaults {
 public:
  template <class Value>
  Defaults& set(Parameter<Value> parameter, const std::type_identity_t<Value>& value, std::string_view prefix = {}) {
    auto& [typed, text] = values_[std::string(prefix).append(parameter.name)];
    if constexpr (requires { name(value); }) {
      typed = static_cast<Index>(value), text = name(value);
    } else if constexpr (std::is_enum_v<Value>) {
      typed = static_cast<Index>(value), text = choices_in(parameter.choices).at(static_cast<std::size_t>(value));
    } else if constexpr (std::is_same_v<Value, bool>) {
      typed = value, text = value ? "true" : "false";
    } else if constexpr (std::is_integral_v<Value>) {
      typed = value, text = std::to_string(value);
    } else {
      typed = value, text = with_commas({value});
    }
    return *this;
  }

  const auto& values() const { return values_; }
  bool operator==(const Defaults&) const = default;

 private:
  std::map<std::string, std::pair<TypedValue, std::string>> values_;  // Each with its spelling, for -ksp_view.
};

// Looks one object's options up in its three sources, each of which overrides those before it: the code's defaults,
// the run-time options (under the prefix), and what the code has set since.
class OptionReader {
 public:
  explicit OptionReader(const OptionStore& run_time, OptionStore defaults = {}, std::string prefix = {});

  void override_with(const OptionStore& options) { overrides_.add(options); }
  const std::string& prefix() const { return prefixes_.back(); }

  // For an object inside this one, whose options have a further prefix; or one of several, of which later ones win.
  OptionReader inner(const std::string& prefix) const { return inner(std::span(&prefix, 1)); }
  OptionReader inner(std::span<const std::string> prefixes) const;

  // With further defaults, beneath all others.
  OptionReader with_defaults(const Defaults& defaults) const;

  // The checked value, or else the table's default.
  Option get(OptionTable table, std::string_view name) const;

  // For an option whose table has no default.
  Index integer_or(OptionTable table, std::string_view name, Index usual) const;
  double real_or(OptionTable table, std::string_view name, double usual) const;

  // In lower case; empty if none was given and the table has no default.
  std::string choice(OptionTable table, std::string_view name) const;

  // The same as an enum.
  template <class Enum>
  std::optional<Enum> choice(OptionTable table, Parameter<Enum> parameter) const {
    const std::optional<int> place = place_of_choice(table, parameter.name);
    return place ? std::optional(static_cast<Enum>(*place)) : std::nullopt;
  }

  // Whether any option under the prefix has this value.
  bool gives(std::string_view value) const;

  // The values in force, as options that can be pasted back.
  enum class Listing { all, given };
  std::string describe(OptionTable table, Listing listing = Listing::all) const;

  // The same for all that was given under a further prefix, whatever it names.
  std::string describe_inner(std::string_view prefix) const;

 private:
  OptionStore given_under(std::string_view prefix) const;
  std::optional<int> place_of_choice(OptionTable table, std::string_view name) const;

  const OptionStore* run_time_;
  OptionStore defaults_;
  OptionStore overrides_;
  std::vector<std::string> prefixes_;
};

}  // namespace krait::detail
