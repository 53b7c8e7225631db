#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "cli/programs.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace test {

Finished run(const std::string& command, int ranks) {
  const Folder folder;
  // Each rank notes its own status and then succeeds, so that mpirun ends none of them early.
  const std::string script =
      folder.write("run", fmt::format("PATH='{}':$PATH\n{}\necho $? >> {}\n", environment("KRAIT_TEST_BIN"), command,
                                      folder.path("statuses")));
  const std::string launcher = ranks > 1 ? fmt::format("{} {}", environment("KRAIT_TEST_LAUNCHER"), ranks) : "";
  const std::string line = fmt::format("timeout 60 {} sh {} </dev/null >{} 2>{}", launcher, script, folder.path("out"),
                                       folder.path("errors"));
  const int status = WEXITSTATUS(std::system(line.c_str()));
  const bool ended = status == 0;
  const std::vector<std::string> statuses = split(read_file(folder.path("statuses")), '\n');
  const bool agree = ended && !statuses.empty() && std::ranges::count(statuses, statuses[0]) == ranks;
  return {agree ? std::stoi(statuses[0]) : -1, read_file(folder.path("out")), read_file(folder.path("errors")),
          status == 124};
}

std::string data_file(const std::string& name) { return environment("KRAIT_TEST_DATA") + "/" + name; }

}  // namespace test

int main(int argc, char** argv) {
  if (test::environment("KRAIT_TEST_BACKEND") == "cuda" &&
      test::run("krait info gallery:poisson:2 -backend cuda").errors.find("needs a GPU") != std::string::npos) {
    fmt::print("Skipped: there is no GPU.\n");
    return test::skipped;
  }
  return test::run_catch(argc, argv);
}
