// An option file is refused, or read; and its options are refused, or pass their checks.
#include <krait/error.hpp>

#include "core/option_table.hpp"
#include "fuzz.hpp"

using namespace krait::detail;

namespace {

using Type = OptionSpec::Type;
constexpr OptionSpec table[] = {{"ksp_type", Type::choice, "", "", "cg|gmres"},
                                {"ksp_rtol", Type::real, "", "", {}, 0, 1},
                                {"ksp_max_it", Type::integer},
                                {"ksp_monitor", Type::flag},
                                {"pc_gamg_threshold", Type::reals},
                                {"title", Type::text}};
constexpr std::string_view prefixes[] = {"sub_", "ksp_", "fieldsplit_", "fieldsplit_*_"};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {  // NOLINT(readability-identifier-naming)
  std::string text(data, size);
  for (char& letter : text)
    letter = letter == '/' ? '_' : letter;  // So that it names no file outside the run's folder.
  try {
    const krait::Options options("-options_file " + fuzz::file_of(text));
    check(store(options), table, prefixes);
    OptionReader(store(options)).inner("sub_").describe(table);
  } catch (const krait::Error& error) {
    fuzz::require(*error.what() != '\0');
  }
  return 0;
}
