#include "comm/same_options.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace krait::detail {
namespace {

std::string meaning_of(const Option& option) {
  std::string word = lowercase(option.value.value_or("true"));
  if (word == "true" || word == "yes" || word == "on") return "1";
  if (word == "false" || word == "no" || word == "off") return "0";
  const std::optional<double> number = parse_real(word);
  return number ? fmt::format("{}", *number) : word;
}

}  // namespace

void SameOptions::add(const Option& option, std::string_view where) {
  std::string wording = option.value ? quote(*option.value) : "given";
  if (!option.place.empty()) wording += fmt::format(" ({})", option.place);
  values_[fmt::format("option -{}{}{}", option.name, where.empty() ? "" : " ", where)] = {meaning_of(option), wording};
}

void SameOptions::add(const std::string& subject, const std::string& value) {
  values_[subject] = {value, quote(value)};
}

void SameOptions::require(const Communicator& comm) const {
  std::string all;
  for (const auto& [subject, value] : values_) all += fmt::format("{}\n{}\n", subject, value.meaning);
  const std::uint64_t hash = std::hash<std::string>()(all);
  if (comm.all_equal(hash)) return;

  const std::vector<std::uint64_t> hashes = comm.allgather(hash);
  const int other = static_cast<int>(std::ranges::adjacent_find(hashes, std::not_equal_to()) - hashes.begin()) + 1;
  const std::string subject = first_difference(comm, other);
  const std::string wording = values_.contains(subject) ? values_.at(subject).wording : "not given";
  const std::string on_first = comm.broadcast(wording, 0), on_other = comm.broadcast(wording, other);
  fail("the ranks have different values for {}: it is {} on rank 0, but {} on rank {}", subject, on_first, on_other,
       other);
}

// Collective. Walks the sorted lists of rank 0 and the other rank in step.
std::string SameOptions::first_difference(const Communicator& comm, int other_rank) const {
  for (auto next = values_.begin();;) {
    const auto [subject, value] = next == values_.end() ? decltype(values_)::value_type() : *next++;
    const std::string first = comm.broadcast(subject, 0), other = comm.broadcast(subject, other_rank);
    if (first.empty() || other.empty()) return first + other;  // One list has ended.
    const std::string meaning = comm.broadcast(value.meaning, 0);
    if (first != other || meaning != comm.broadcast(value.meaning, other_rank)) return std::min(first, other);
  }
}

}  // namespace krait::detail
