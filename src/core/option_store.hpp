#pragma once

#include <krait/options.hpp>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/access.hpp"

namespace krait::detail {

// In lower case, without the dash.
std::string canonical_name(std::string_view name);

// A value that Krait chose, and which therefore needs no parsing. An Index also stands for a place among choices.
using TypedValue = std::variant<std::monostate, bool, Index, double, std::vector<double>>;

// One option as it was given. A failed conversion throws an error that names the option and its source.
struct Option {
  std::string name;  // In lower case, without the dash.
  std::optional<std::string> value;
  std::string place;      // Such as "solver.opts:3"; empty for the command line and for code.
  int order = 0;          // Later options have larger numbers.
  TypedValue typed = {};  // If there is one, `value` serves only for printing.

  // False for a default from an option table.
  bool was_given() const { return order > 0; }

  const std::string& text() const;
  Index integer() const;
  double real() const;
  std::vector<double> reals() const;  // A comma-separated list of finite numbers.
  bool flag() const;

  // Such as "option -ksp_rtol (solver.opts:3)".
  std::string title() const;
};

// The names of the options that were queried. It has a lock because several threads may read options at once.
class AskedNames {
 public:
  AskedNames() = default;
  AskedNames(const AskedNames& other) : names_(other.all()) {}
  AskedNames& operator=(const AskedNames& other);

  void add(const std::string& name);
  std::set<std::string> all() const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string> names_;
};

// The implementation of Options. It records which names were queried, so that unused options can be reported.
class OptionStore {
 public:
  void set(std::string_view name, std::optional<std::string> value, std::string place = {}, TypedValue typed = {});
  void add_command_line(int argc, const char* const* argv);
  void add_text(const std::string& text, const std::string& place);
  void add(const OptionStore& other);

  const Option* find(std::string_view name) const;

  const std::map<std::string, Option>& all() const { return options_; }
  std::set<std::string> asked() const { return asked_.all(); }
  const std::vector<std::string>& arguments() const { return arguments_; }
  const std::vector<std::string>& files() const { return files_; }

 private:
  struct Word {
    std::string text;
    std::string place;
  };

  static std::vector<Word> split(std::string_view line, const std::string& place);
  void add_words(const std::vector<Word>& words, int depth);
  void add_file(const Option& request, int depth);

  std::map<std::string, Option> options_;
  std::vector<std::string> arguments_;
  std::vector<std::string> files_;
  mutable AskedNames asked_;
  int count_ = 0;
};

inline const OptionStore& store(const Options& options) { return *Access::impl(options); }
inline OptionStore& store(Options& options) { return *Access::impl(options); }

}  // namespace krait::detail
