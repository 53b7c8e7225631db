#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <krait/error.hpp>

namespace test {

int run_catch(int argc, char** argv) { return Catch::Session().run(argc, argv) == 0 ? 0 : 1; }

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const krait::Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

void check_mentions(const std::string& text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    INFO("looking for '" << part << "' in: " << text);
    CHECK(text.find(part) != std::string::npos);
  }
}

}  // namespace test
