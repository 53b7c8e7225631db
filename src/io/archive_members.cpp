#include "io/archive_members.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace krait::detail {
namespace {

using Members = std::vector<Member>;
using Path = std::filesystem::path;

Members select(const Members& members, const auto& condition) {
  Members selected;
  std::ranges::copy_if(members, std::back_inserter(selected), condition);
  return selected;
}

std::string list_of(const Members& members) {
  constexpr std::size_t most_shown = 20;
  std::vector<std::string> names;
  for (const Member& member : std::span(members).first(std::min(members.size(), most_shown))) {
    names.push_back(member.name);
  }
  if (members.size() > most_shown) names.push_back(fmt::format("and {} more", members.size() - most_shown));
  return members.empty() ? "no file" : joined(names, ", ");
}

// With its folder, and without its extension.
std::string stem_of(const Member& member) { return Path(member.name).replace_extension(); }

// What the collection would call the matrix of this member's folder: NAME/NAME.
std::string namesake_of_folder(const Member& member) {
  const Path folder = Path(member.name).parent_path();
  return folder / folder.filename();
}

// macOS adds one such file for each that it packs.
bool is_metadata(const Member& member) {
  return member.name.starts_with("__MACOSX/") || Path(member.name).filename().string().starts_with("._");
}

// The extension counts too, or a malformed matrix would be passed over for another member.
bool holds_numbers(const Member& member) {
  const std::string extension = lowercase(Path(member.name).extension().string());
  return member.format == FileFormat::market_coordinate || member.format == FileFormat::market_array ||
         member.format == FileFormat::harwell_boeing || member.format == FileFormat::petsc || extension == ".mtx" ||
         extension == ".rb";
}

// NAME_b, NAME_x and NAME_coord accompany a matrix, if NAME is another member or their folder.
Members without_companions(const Members& members) {
  std::set<std::string> owners;
  for (const Member& member : members) owners.insert({stem_of(member), namesake_of_folder(member)});
  return select(members, [&](const Member& member) {
    const std::string stem = stem_of(member);
    const bool has_suffix = stem.ends_with("_b") || stem.ends_with("_x") || stem.ends_with("_coord");
    return !has_suffix || !owners.contains(stem.substr(0, stem.rfind('_')));
  });
}

Members likeliest(const Members& members, bool wants_vector) {
  Members candidates = without_companions(select(members, holds_numbers));
  const auto prefer = [&](const auto& condition) {
    if (Members preferred = select(candidates, condition); !preferred.empty()) candidates = std::move(preferred);
  };
  prefer([](const Member& member) { return stem_of(member) == namesake_of_folder(member); });
  prefer([&](const Member& member) { return (member.format == FileFormat::market_array) == wants_vector; });
  // A plain column of numbers is known by nothing but being alone.
  return candidates.empty() && wants_vector && members.size() == 1 ? members : candidates;
}

[[noreturn]] void refuse_for_lack(const std::string& archive, const Members& members, const char* wanted) {
  for (const Member& member : members) {
    const std::string_view advice = conversion_advice(member.format);
    if (!advice.empty()) fail("{}({}): {}", archive, member.name, advice);
  }
  fail("{}: the archive has no {} in Matrix Market, Harwell-Boeing or PETSc binary format; it holds {}", archive,
       wanted, list_of(members));
}

}  // namespace

ChosenMembers choose_members(const std::string& archive, Members members, bool wants_vector) {
  std::erase_if(members, is_metadata);
  const char* wanted = wants_vector ? "vector" : "matrix";
  const Members candidates = likeliest(members, wants_vector);
  if (candidates.empty()) refuse_for_lack(archive, members, wanted);
  if (candidates.size() > 1) {
    fail("{}: several members could be the {}: {}; unpack the one that you want", archive, wanted, list_of(candidates));
  }
  const Member& main = candidates[0];
  const std::string prefix = stem_of(main) + "_";
  const Members rhs = select(members, [&](const Member& member) { return stem_of(member) == prefix + "b"; });
  if (rhs.size() > 1) {
    fail("{}: several members could be the right-hand side: {}; unpack those that you want", archive, list_of(rhs));
  }
  const Members others = select(members, [&](const Member& member) {
    return holds_numbers(member) && member.position != main.position && !member.name.starts_with(prefix);
  });
  return {main, rhs.empty() ? std::nullopt : std::optional(rhs[0]),
          others.empty() ? "" : fmt::format("{} is read, but not {}", main.name, list_of(others))};
}

}  // namespace krait::detail
