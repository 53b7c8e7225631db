// The command's files: what it converts, what it leaves behind, and what it refuses past its limits.
#include <fmt/format.h>

#include <filesystem>
#include <krait/build.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/programs.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace test;
using nlohmann::json;

namespace {

const std::string banner = "%%MatrixMarket matrix coordinate real general\n";

std::string output_of(const std::string& command, int ranks = 1) {
  const Finished finished = run(command, ranks);
  CAPTURE(command, finished.errors);
  CHECK(finished.status == 0);
  return finished.out;
}

long files_in(const Folder& folder) { return std::distance(std::filesystem::directory_iterator(folder.path("")), {}); }

// With 2 GB of address space, of which the libraries take one, and 10 s of processor time.
void check_refused_within_caps(const std::string& arguments, std::initializer_list<std::string_view> parts) {
  const Finished finished =
      run("ulimit -v 2500000; ulimit -t 10; OMP_NUM_THREADS=2 krait " + arguments + " -backend cpu");
  CAPTURE(arguments);
  CHECK(finished.status == 2);
  CHECK(split(finished.errors, '\n').size() == 1);
  check_mentions(finished.errors, parts);
}

}  // namespace

TEST_CASE("convert goes round the formats without changing a bit", "[command]") {
  const Folder folder;
  const std::string first = folder.path("A.mtx"), binary = folder.path("A.petsc.gz"), last = folder.path("B.mtx");
  output_of(fmt::format("krait convert gallery:convection:5 {} -rhs_output {}", first, folder.path("b.mtx")));
  output_of("krait convert gallery:convection:5 " + binary + " -binary_index_bits 64", 2);
  check_mentions(run(fmt::format("krait convert {} {}", binary, last), 3).errors, {"warning", "-rhs_output"});
  CHECK(read_file(last) == read_file(first));
  output_of(fmt::format("krait convert {0} {1} && krait convert {1} {2}", folder.path("b.mtx"), folder.path("b.petsc"),
                        last));
  CHECK(read_file(last) == read_file(folder.path("b.mtx")));

  const auto history = [](const std::string& input) {
    return json::parse(output_of("krait solve " + input + " -pc_type jacobi -json -")).at("residual_history");
  };
  const json expected = history("gallery:convection:5");
  CHECK(history(binary) == expected);
  CHECK(history(first + " -rhs " + binary) == expected);
}

TEST_CASE("An output that cannot be written is found before the input is read", "[command]") {
  const Folder folder;
  for (const char* use :
       {"solve absent.mtx -o ", "solve absent.mtx -json ", "info absent.mtx -svg ", "convert absent.mtx "}) {
    for (const std::string& path : {folder.path("no/x"), folder.path("")}) {
      const Finished finished = run(std::string("krait ") + use + path);
      CHECK(finished.status == 2);
      check_mentions(finished.errors, {"cannot write " + path});
    }
  }
}

TEST_CASE("Two outputs cannot have one name, and a dash is standard output", "[command]") {
  const Folder folder;
  for (const char* use : {"solve gallery:poisson:2 -o {} -json {}", "convert gallery:poisson:2 {} -rhs_output {}"}) {
    const Finished finished = run("krait " + fmt::format(fmt::runtime(use), folder.path("x"), folder.path("./x")));
    CHECK(finished.status == 2);
    check_mentions(finished.errors, {"two outputs"});
  }
  CHECK(files_in(folder) == 0);
  CHECK(output_of("krait convert gallery:poisson:2 -").starts_with(banner));
}

TEST_CASE("An output cannot replace an input, except the solution its guess", "[command]") {
  const Folder folder;
  const std::string column = "%%MatrixMarket matrix array real general\n2 1\n2\n8\n";
  const std::map<std::string, std::string> inputs{
      {"A", banner + "2 2 2\n1 1 2\n2 2 4\n"}, {"A.info", "-matload_block_size 1\n"}, {"b", column}, {"x", column},
      {"outer", "-options_file inner\n"},      {"inner", "-ksp_rtol 1e-9\n"}};
  for (const auto& [name, content] : inputs) folder.write(name, content);
  std::filesystem::create_symlink("A", folder.path("soft"));
  std::filesystem::create_hard_link(folder.path("A"), folder.path("hard"));
  const std::string krait = "cd " + folder.path("") + "; krait ";
  const auto check_refused = [&](const char* use, int ranks) {
    const Finished finished = run(krait + use, ranks);
    CAPTURE(use);
    CHECK(finished.status == 2);
    check_mentions(finished.errors, {"would replace the input"});
    for (const auto& [name, content] : inputs) REQUIRE(read_file(folder.path(name)) == content);
  };
  for (const char* use :
       {"solve A -o A", "solve A -svg ./A", "solve A -rhs b -json b", "solve A -o soft", "solve soft -o hard",
        "solve A -guess x -json x", "solve A -rhs b -guess b -o b", "solve A -coordinates x -o x",
        "solve A -options_file outer -o inner", "solve /dev/stdin -o A <A", "solve A -o - >>A", "info A -svg A",
        "info A -json A.info", "compare A -json soft", "compare A -methods '-options_file inner;' -svg inner",
        "convert A hard", "convert A B -rhs_output A"}) {
    check_refused(use, 1);
  }
  check_refused("solve A -rhs b -o b", 3);
  output_of(krait + "solve A -rhs b -guess x -o x");
  CHECK(std::abs(std::stod(split(read_file(folder.path("x")), '\n').at(3)) - 2) < 1e-4);
}

TEST_CASE("What reading leaves out is told", "[command]") {
  const Folder folder;
  const std::string vector = folder.path("b.petsc"), twice = folder.path("twice.petsc");
  output_of(
      fmt::format("krait convert gallery:poisson:2 /dev/null -rhs_output {0} && cat {0} {0} >{1}", vector, twice));
  CHECK(run("krait solve gallery:poisson:2 -rhs " + vector).errors.empty());
  check_mentions(run("krait solve gallery:poisson:2 -rhs " + twice).errors, {"warning", "only the first"});
  // These bytes are also those of 2 + 0.5i in single precision.
  output_of("krait convert " + folder.write("A.mtx", banner + "1 1 1\n1 1 2.0000004693865776\n") + " " + vector);
  check_mentions(run("krait solve " + vector).errors, {"warning", "complex floats"});

  if (!krait::has_scalar<float>) return;
  const std::string solve =
      "krait solve -precision single " + folder.write("A.mtx", banner + "2 2 2\n1 1 1\n2 2 1\n") + " -rhs ";
  check_mentions(run(solve + folder.write("b", "1\n1e-50\n"), 2).errors, {"warning", "1 number(s)", "read as 0"});
  const Finished all_lost = run(solve + folder.write("b", "1e-50\n1e-50\n"), 2);
  CHECK(all_lost.status == 2);
  check_mentions(all_lost.errors, {"1e-50", "too small for single precision"});
}

TEST_CASE("A write that runs out of room leaves the earlier file whole", "[command]") {
  const Folder folder;
  const std::string path = folder.write("A.mtx", "earlier");
  const Finished finished = run("ulimit -f 20000; krait convert gallery:jumps:50 " + path);
  CHECK(finished.status == 2);
  check_mentions(finished.errors, {"cannot write " + path, "too large"});
  CHECK(read_file(path) == "earlier");
  CHECK(files_in(folder) == 1);
}

TEST_CASE("A signal during a write ends every rank, and leaves the earlier file and no other", "[command]") {
  const auto [signal, ranks] = GENERATE(std::pair{"INT", 1}, std::pair{"KILL", 1}, std::pair{"INT", 2});
  const Folder folder, notes;
  const std::string path = folder.write("A.mtx.gz", "earlier");
  // A shell's background job would ignore SIGINT. The signal comes when a megabyte is written.
  const Finished finished =
      run(fmt::format(R"sh(
    env --default-signal=INT {launcher} krait convert gallery:jumps:120 {path} -backend cpu &
    until find -L /proc/[0-9]*/fd -maxdepth 1 -size +1M -exec readlink {{}} + 2>/dev/null | grep -q {folder}; do sleep 0.1; done
    kill -{signal} $!
    wait $! && exit
    while pgrep -f {path} -r R,S,D >/dev/null; do sleep 0.1; done)sh",
                      fmt::arg("launcher", ranks > 1 ? environment("KRAIT_TEST_LAUNCHER") + " 2" : ""),
                      fmt::arg("path", path), fmt::arg("folder", folder.path("")), fmt::arg("signal", signal)));
  CAPTURE(signal, ranks, finished.errors);
  CHECK_FALSE(finished.has_hung);
  CHECK(read_file(path) == "earlier");
  CHECK(files_in(folder) == 1);
}

TEST_CASE("Past a limit, the refusal is quick and small", "[caps]") {
  const Folder folder;
  const auto file = [&](const std::string& rest) { return "solve " + folder.write("A.mtx", banner + rest); };
  check_refused_within_caps(file("2 2 1000000000000\n1 1 1\n"), {"promises 1000000000000", "has 1"});
  check_refused_within_caps(file("3000000000 3000000000 1\n1 1 1\n"), {"3000000000 rows", "more ranks"});
  check_refused_within_caps(file("2000000000 2000000000 1\n1 1 1\n"),
                            {"out of host memory", "rows needs 16000000008 bytes"});
  check_refused_within_caps(file(std::string(5 << 20, '%')), {"A.mtx:2", "longer than 1048576 bytes"});
  check_refused_within_caps("solve /dev/zero", {"/dev/zero"});
  check_refused_within_caps("solve gallery:poisson:1000", {"out of host memory", "bytes"});
  check_refused_within_caps("solve gallery:poisson:2000", {"8000000000 rows", "more ranks"});
  check_refused_within_caps("solve gallery:poisson:100 -ksp_type gmres -ksp_gmres_restart 1000",
                            {"out of host memory", "bytes"});
  check_refused_within_caps("solve A -options_file /dev/zero", {"/dev/zero:1", "longer than"});
  check_refused_within_caps("solve A -options_file " + folder.write("a", "-options_file " + folder.path("a")),
                            {"nest more than 16"});
  std::string deep = "-";
  for (int level = 0; level < 1000; ++level) deep += "sub_";
  check_refused_within_caps("solve A " + deep + "pc_type ilu", {"solvers nest at most"});
}

TEST_CASE("info tells what matters for solving", "[command]") {
  const Folder folder;
  const std::string path =
      folder.write("A.mtx", banner + "5 5 7\n1 1 4e6\n1 4 1\n2 2 0\n3 3 -1\n3 4 1\n4 3 2\n4 4 1\n");
  const json report = json::parse(output_of("krait info " + path + " -json -", GENERATE(1, 3)));
  const json expected{{"dominant_rows", 2},       {"strictly_dominant_rows", 1},
                      {"empty_rows", 2},          {"smallest_row_scale", 1},
                      {"largest_row_scale", 4e6}, {"bandwidth", 3},
                      {"block_size", 1},          {"has_rhs", false}};
  for (const auto& item : expected.items()) CHECK(report.at(item.key()) == item.value());
}

TEST_CASE("info finds blocks, and foresees a solve's memory within a factor of two", "[command]") {
  const auto [problem, block_size] =
      GENERATE(std::pair{"elasticity:12", 3}, std::pair{"convection:24", 1}, std::pair{"jumps:24", 1});
  const json info = json::parse(output_of(fmt::format("krait info gallery:{} -json -", problem)));
  CHECK(info.at("block_size") == block_size);
  for (const char* type : {"jacobi", "ilu", "gamg"}) {
    const json solved =
        json::parse(output_of(fmt::format("krait solve gallery:{} -pc_type {} -backend cpu -json -", problem, type)));
    const double ratio =
        info.at("estimated_bytes").at(type).get<double>() / solved.at("peak_backend_bytes").get<double>();
    CAPTURE(problem, type, ratio);
    CHECK((ratio > 0.5 && ratio < 2));
  }
}

TEST_CASE("A file of several right-hand sides gives as many solutions, each with its verdict", "[command]") {
  const Folder folder;
  const std::string array = "%%MatrixMarket matrix array real general\n";
  const std::string solve =
      fmt::format("krait solve {} -rhs {} -json - ", folder.write("A.mtx", banner + "2 2 2\n1 1 2\n2 2 4\n"),
                  folder.write("b.mtx", array + "2 3\n2\n4\n0\n0\n-4\n1\n"));
  const std::string x = folder.path("x.mtx");
  CHECK(json::parse(output_of(solve + "-pc_type jacobi -ksp_type preonly -o " + x, 2)).at("right_hand_sides").size() ==
        3);
  CHECK(read_file(x) == array + "2 3\n1\n1\n0\n0\n-2\n0.25\n");
  CHECK(json::parse(output_of(solve + "-guess " + x)).at("iterations") == 0);

  const Finished short_of_steps = run(solve + "-pc_type none -ksp_type cg -ksp_max_it 1");
  const json report = json::parse(short_of_steps.out);
  CHECK(short_of_steps.status == 1);
  CHECK(report.at("converged") == false);
  CHECK(report.at("right_hand_sides").at(1).at("converged") == true);
  check_mentions(run(solve + "-guess " + folder.write("g", "1\n1\n")).errors, {"1 column(s)", "right-hand side has 3"});
}
