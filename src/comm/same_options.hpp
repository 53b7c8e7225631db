// Ranks with different options would send different messages and deadlock, so options are compared first.
#pragma once

#include <map>
#include <string>

#include "comm/communicator.hpp"
#include "core/option_store.hpp"

namespace krait::detail {

// Collects the options of one call that must be equal on all ranks.
class SameOptions {
 public:
  // `where` distinguishes options of the same name, such as "in the defaults".
  void add(const Option& option, std::string_view where = {});

  // Adds a setting that is not an option, such as "a solver's prefix".
  void add(const std::string& subject, const std::string& value);

  // Collective. If any differs, throws on all ranks and names it. Otherwise it costs one reduction.
  void require(const Communicator& comm) const;

 private:
  struct Value {
    std::string meaning;  // Equal for spellings such as 1e-8 and 1.0E-08.
    std::string wording;
  };

  std::string first_difference(const Communicator& comm, int other_rank) const;

  std::map<std::string, Value> values_;  // By subject.
};

}  // namespace krait::detail
