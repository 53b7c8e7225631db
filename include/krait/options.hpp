#pragma once

#include <krait/types.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace krait {

namespace detail {
class OptionStore;
}

/// Named values in PETSc's syntax: "-ksp_type cg -ksp_rtol 1e-8 -ksp_monitor".
///
/// Names ignore letter case, and their leading dash may be left out in calls. The last value of a name wins.
/// "-options_file F" reads F where it stands; there, '#' starts a comment. No function here is collective.
class Options {
 public:
  Options();

  /// Throws for an open quote, or an options file that cannot be read.
  Options(const std::string& text);
  Options(const char* text) : Options(std::string(text)) {}

  Options(const Options& other);
  Options& operator=(const Options& other);
  ~Options();

  /// Each returns this object. A bool counts as a number.
  Options& set(std::string_view name, std::string_view value);
  template <class Number>
  requires std::is_arithmetic_v<Number> Options& set(std::string_view name, Number value) {
    if constexpr (std::is_integral_v<Number>) return set(name, std::to_string(value));
    return set_number(name, static_cast<double>(value));
  }

  /// Whether the option was given, with or without a value.
  bool has(std::string_view name) const;

  /// Each returns the fallback if the option is absent, and throws if its value is of another kind.
  /// A flag is true when bare, or true/yes/1/on, false/no/0/off.
  std::string text(std::string_view name, std::string_view fallback = {}) const;
  Index integer(std::string_view name, Index fallback) const;
  double real(std::string_view name, double fallback) const;
  bool flag(std::string_view name, bool fallback = false) const;

  /// The words that are neither a name nor its value, in order.
  const std::vector<std::string>& arguments() const;

  /// The paths of the options files that were read, in order.
  const std::vector<std::string>& files() const;

 private:
  friend struct detail::Access;
  Options& set_number(std::string_view name, double value);

  std::unique_ptr<detail::OptionStore> impl_;
};

/// Not collective. Every option of Krait's, with its default and its meaning: the text of -help.
std::string options_help();

/// Not collective. Throws if an option has a bad value, or is neither Krait's (without a prefix) nor one that the
/// program has already asked `options` about. The message offers the nearest valid name.
void check_options(const Options& options);

}  // namespace krait
