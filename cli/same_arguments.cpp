// The Context compares Krait's options between the ranks. The command's own are compared here.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <numeric>

#include "commands.hpp"

namespace cli {
namespace {

constexpr std::array own_options{"complex", "coordinates", "guess",  "h",   "help",       "json", "methods",
                                 "o",       "precision",   "repeat", "rhs", "rhs_output", "svg",  "time_limit"};

std::string wording(const krait::Options& options, const char* name) {
  if (!options.has(name)) return "not given";
  try {
    return fmt::format("'{}'", options.text(name));
  } catch (const krait::Error&) {
    return "given";  // It has no value.
  }
}

// Collective.
std::string text_of_rank(const krait::Context& context, int rank, const std::string& own) {
  const std::vector<double> letters(own.begin(), context.rank() == rank ? own.end() : own.begin());
  const krait::Vector<double> all(krait::Layout::from_local_size(context, std::ssize(letters)), letters);
  std::vector<krait::Index> places(all.size());
  std::iota(places.begin(), places.end(), 0);
  const std::vector<double> gathered = all.gather(places);
  return {gathered.begin(), gathered.end()};
}

// Collective.
void require_same(const krait::Context& context, const std::string& subject, const std::string& own) {
  const std::string first = text_of_rank(context, 0, own);
  context.agree([&] {
    if (own == first) return;
    throw krait::Error(
        fmt::format("the ranks have different values for {}: it is {} on rank 0, but {}", subject, first, own));
  });
}

}  // namespace

void require_same_arguments(const krait::Context& context) {
  if (context.ranks() == 1) return;
  const krait::Options options = copy_of_options(context);
  const std::string command = fmt::format("'{}'", fmt::join(options.arguments(), " "));
  std::string all = command;
  for (const char* name : own_options) all += wording(options, name);
  const double hash = static_cast<double>(std::hash<std::string>()(all));
  const krait::Vector<double> hashes(krait::Layout::from_local_size(context, 1), std::vector{hash});
  if (hashes.min() == hashes.max()) return;
  require_same(context, "the command", command);
  for (const char* name : own_options) require_same(context, fmt::format("option -{}", name), wording(options, name));
}

void refuse_unknown_options(const krait::Context& context) {
  context.agree([&] { krait::check_options(context.options()); });
}

}  // namespace cli
