// Whole jobs: how they end, and what their ranks hold.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/programs.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace test;

namespace {

void check_ends_with_one_message(const std::string& command, std::initializer_list<std::string_view> parts) {
  const Finished finished = run(command, 3);
  CAPTURE(command, finished.errors);
  CHECK_FALSE(finished.has_hung);
  CHECK(finished.status != 0);
  check_mentions(finished.errors, parts);
  CHECK(finished.errors.find("krait: ") == finished.errors.rfind("krait: "));
}

double peak_bytes(const std::string& arguments, int ranks) {
  const Finished finished = run("krait solve " + arguments + " -backend cpu -json -", ranks);
  CAPTURE(arguments, finished.errors);
  REQUIRE(finished.status == 0);
  return nlohmann::json::parse(finished.out).at("peak_resident_bytes");
}

}  // namespace

TEST_CASE("Where the ranks cannot agree, the job ends with one message", "[jobs]") {
  check_ends_with_one_message("KRAIT_TEST_BACKEND=replay krait-tests 'device fails while iterating'",
                              {"has failed (on rank 1)"});
  check_ends_with_one_message("KRAIT_TEST_BACKEND=replay krait-tests 'callback throws before its own collective call'",
                              {"tangled (on rank 2)"});
}

TEST_CASE("Arguments that only some ranks have end the command with one message", "[jobs]") {
  for (const auto& [extra, mention] : {std::pair{"-pc_type gamg", "-pc_type"},
                                       {"-precision single", "-precision"},
                                       {"-o /dev/null", "-o: it is '/dev/null' on rank 0"},
                                       {"-help", "-help"},
                                       {"-ksp_rotl 1", "-ksp_rotl"}}) {
    const Finished finished =
        run(fmt::format("[ ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} = 0 ] && export KRAIT_OPTIONS='{}'\n"
                        "krait solve gallery:poisson:4 -backend cpu",
                        extra),
            3);
    CAPTURE(extra, finished.errors);
    CHECK(finished.status == 2);
    CHECK(split(finished.errors, '\n').size() == 1);
    check_mentions(finished.errors, {mention});
  }
  check_ends_with_one_message("krait info gallery:poisson:1${OMPI_COMM_WORLD_RANK:-$PMI_RANK}",
                              {"the command", "poisson:10", "poisson:11"});
}

TEST_CASE("A kernel's fault on one GPU ends the job with one message", "[cuda-jobs]") {
  check_ends_with_one_message("KRAIT_TEST_BACKEND=cuda krait-tests 'kernel traps while iterating'",
                              {"CUDA failed", "(on rank 2)"});
}

TEST_CASE("A bad last line is reported once, with its number, by four ranks", "[jobs]") {
  std::string text = "%%MatrixMarket matrix coordinate real general\n999 999 1000\n";
  for (int i = 1; i < 1000; ++i) text += fmt::format("{0} {0} 1\n", i);
  const Folder folder;
  const Finished finished = run("krait solve " + folder.write("A.mtx", text + "5 5 oops\n"), 4);
  CHECK(finished.status == 2);
  CHECK(split(finished.errors, '\n').size() == 1);
  check_mentions(finished.errors, {"A.mtx:1002", "'oops'", "on rank 3"});
}

TEST_CASE("On eight ranks, none holds much more than an eighth", "[jobs]") {
  constexpr int n = 100;
  std::string text = fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n", n * n * n,
                                 4 * n * n * n - 1 - n - n * n);
  for (int i = 1; i <= n * n * n; ++i) {
    for (const int step : {n * n, n, 1, 0})
      text += i > step ? fmt::format("{} {} {}\n", i, i - step, step == 0 ? 6 : -1) : "";
  }
  const Folder folder;
  const double start_alone = peak_bytes("gallery:poisson:4", 1), start_of_eight = peak_bytes("gallery:poisson:4", 8);
  for (const std::string& matrix : {folder.write("A.mtx", text), fmt::format("gallery:jumps:{}", n)}) {
    const std::string arguments = matrix + " -pc_type gamg -o " + folder.path("x.mtx");
    const double ratio = (peak_bytes(arguments, 8) - start_of_eight) / ((peak_bytes(arguments, 1) - start_alone) / 8);
    CAPTURE(matrix, ratio);
    CHECK(ratio <= 1.5);
  }
}
