// Runs the library's tests on the back end that KRAIT_TEST_BACKEND names, on however many ranks there are.
#include <cstdio>
#include <filesystem>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/systems.hpp"

int main(int argc, char** argv) {
  const std::string reference_data = test::environment("KRAIT_REFERENCE_DATA");
  if (!reference_data.empty() && !std::filesystem::exists(reference_data + "/petsc/recorded.tsv")) {
    std::puts("Skipped: there is no reference data.");
    return test::skipped;
  }
  const krait::Context by_default;
  if (test::environment("KRAIT_TEST_BACKEND") == "cuda" && by_default.backend() != "cuda") {
    std::puts("Skipped: there is no GPU.");
    return test::skipped;
  }
  const krait::Context context = test::new_context();
  test::set_context(&context);
  return test::run_catch(argc, argv);
}
