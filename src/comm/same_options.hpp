// Ranks that act on different options send different messages, and then wait for each other for ever.
#pragma once

#include <map>
#include <string>

#include "comm/communicator.hpp"
#include "core/option_store.hpp"

namespace krait::detail {

// The options of one call that all ranks must have alike.
class SameOptions {
 public:
  // `where` tells it from another of the same name, as in "in the defaults".
  void add(const Option& option, std::string_view where = {});

  // What is no option but must agree too, such as "a solver's prefix".
  void add(const std::string& subject, const std::string& value);

  // Collective. Throws on all ranks, and names one that differs. If none does, it costs one reduction.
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
