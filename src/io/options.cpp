#include "io/options.hpp"

#include <array>

namespace krait::detail {

OptionTable file_option_table() {
  static constexpr auto table = std::to_array<OptionSpec>({
      {"binary_scalar", OptionSpec::Type::choice, "auto",
       "The numbers in a PETSc file that is read, which it does not record.",
       "auto|float|double|quad|complex_float|complex_double|complex_quad"},
      {"binary_index_bits", OptionSpec::Type::choice, "32",
       "The integers in a PETSc file that is written; 64 anyway if its sizes need that.", "32|64"},
  });
  return table;
}

FileOptions file_options(const Options& options) {
  const OptionReader reader(store(options));
  FileOptions result{{}, reader.choice(file_option_table(), "binary_index_bits") == "64"};
  if (const std::string name = reader.choice(file_option_table(), "binary_scalar"); name != "auto") {
    result.scalar = {name.ends_with("float") ? 4 : name.ends_with("double") ? 8 : 16, name.starts_with("complex")};
  }
  return result;
}

}  // namespace krait::detail
