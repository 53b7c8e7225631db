#include <fmt/format.h>

#include <krait/build.hpp>
#include <nlohmann/json.hpp>

#include "cli/programs.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace test;
using nlohmann::json;

namespace {

const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
const std::string column = "%%MatrixMarket matrix array real general\n";

json report_of(const std::string& arguments, int status = 0, int ranks = 1) {
  const Finished finished = run("krait " + arguments + " -json -", ranks);
  CAPTURE(arguments, finished.errors);
  CHECK(finished.status == status);
  return json::parse(finished.out);
}

void check_refused(const std::string& arguments, int ranks, std::initializer_list<std::string_view> parts) {
  const Finished finished = run("krait " + arguments, ranks);
  CAPTURE(arguments, ranks);
  CHECK(finished.status == 2);
  CHECK(finished.out.empty());
  CHECK(split(finished.errors, '\n').size() == 1);
  check_mentions(finished.errors, parts);
}

}  // namespace

TEST_CASE("solve prints a short report for a person", "[command]") {
  const Finished finished = run("krait solve " + data_file("plate.mtx"));
  CHECK(finished.status == 0);
  CHECK(finished.errors.empty());
  check_mentions(finished.out, {"144 x 144, 672 nonzeros", "cg with gamg", "-pc_type gamg", "converged after", "meets",
                                "max |x - 1|"});
}

TEST_CASE("solve writes JSON, alone on standard output", "[command]") {
  const int ranks = GENERATE(1, 3);
  const json report =
      report_of("solve gallery:convection:6 -ksp_rtol 1e-8 -backend cpu -repeat 2 -ksp_monitor -ksp_view", 0, ranks);
  const json expected{{"rows", 216},
                      {"cols", 216},
                      {"nonzeros", 1296},
                      {"ranks", ranks},
                      {"backend", "cpu"},
                      {"ksp_type", "gmres"},
                      {"pc_type", "gamg"},
                      {"converged", true},
                      {"true_residual_met", true},
                      {"reason", "CONVERGED_RTOL"}};
  for (const auto& item : expected.items()) CHECK(report.at(item.key()) == item.value());
  CHECK(report.at("residual_history").size() == report.at("iterations").get<std::size_t>() + 1);
  CHECK(report.at("relative_residual") <= 1e-8);
  CHECK(report.at("setup_seconds") > 0);
  CHECK(report.at("solve_seconds") > 0);
}

TEST_CASE("solve reads a right-hand side and a guess, and writes the solution", "[command]") {
  const int ranks = GENERATE(1, 3);
  const Folder folder;
  const std::string system =
      fmt::format("solve {} -rhs {}", folder.write("A.mtx", banner + "2 2 3\n1 1 2\n2 1 1\n2 2 4\n"),
                  folder.write("b.mtx", column + "2 1\n1\n1\n"));
  CHECK(run(fmt::format("krait {} -o {} -json {}", system, folder.path("x.mtx"), folder.path("report.json")), ranks)
            .status == 0);
  const std::vector<std::string> lines = split(read_file(folder.path("x.mtx")), '\n');
  REQUIRE(lines.size() == 4);
  CHECK(near(std::stod(lines[2]), 0.5));
  CHECK(near(std::stod(lines[3]), 0.125));
  CHECK(json::parse(read_file(folder.path("report.json"))).at("iterations") == 1);  // The first row is presolved.
  CHECK(report_of(system + " -guess " + folder.path("x.mtx"), 0, ranks).at("iterations") == 0);
}

TEST_CASE("The scalar type follows the files and -precision", "[command]") {
  const Folder folder;
  const std::string real = folder.write("A.mtx", banner + "1 1 1\n1 1 2\n");
  const std::string complex = folder.write("b.mtx", "%%MatrixMarket matrix array complex general\n1 1\n1 3\n");
  CHECK(report_of("solve " + real).at("scalar") == "double");
  check_refused("solve " + real + " -precision half", 1, {"-precision", "'half'"});
  if (!krait::has_scalar<std::complex<float>>)
    return check_refused("solve " + complex + " -precision single", 1, {"built without"});
  CHECK(report_of("solve " + complex + " -precision single").at("scalar") == "complex float");
  CHECK(report_of(fmt::format("solve {} -rhs {} -precision single -o {}", real, complex, folder.path("x.mtx")), 0, 2)
            .at("scalar") == "complex float");
  CHECK(read_file(folder.path("x.mtx")) == "%%MatrixMarket matrix array complex general\n1 1\n0.5 1.5\n");
}

TEST_CASE("A solve that fails exits with 1 and says why", "[command]") {
  const int ranks = GENERATE(1, 2);
  for (const std::string more : {"", " -ksp_error_if_not_converged"}) {
    const Finished finished = run("krait solve gallery:poisson:8 -pc_type jacobi -ksp_max_it 2" + more, ranks);
    CHECK(finished.status == 1);
    CHECK(split(finished.errors, '\n').size() == 1);
    check_mentions(finished.errors, {"limit of 2"});
  }
}

TEST_CASE("Numbers that are not finite are null", "[command]") {
  const Folder folder;
  const std::string huge = folder.write("b.mtx", column + "2 1\n1.7e308\n1.7e308\n");
  const json report =
      report_of("solve " + folder.write("A.mtx", banner + "2 2 2\n1 1 1\n2 2 1\n") + " -rhs " + huge, 1);
  CHECK(report.at("reason") == "DIVERGED_NANORINF");
  CHECK(report.at("relative_residual").is_null());
}

TEST_CASE("info describes a matrix", "[command]") {
  const Folder folder;
  const std::string wide = folder.write("A.mtx", banner + "2 3 3\n1 1 1\n1 1 2\n2 3 -4\n");
  const json report = report_of("info " + wide, 0, 2);
  CHECK(report.at("rows") == 2);
  CHECK(report.at("cols") == 3);
  CHECK(report.at("nonzeros") == 2);
  CHECK(report.at("frobenius_norm") == 5);
  CHECK(report.at("symmetric") == false);
  check_mentions(run("krait info gallery:poisson:3").out, {"Symmetry   symmetric", "27 positive", "4 to 7 entries"});
}

TEST_CASE("Bad input gets one message, and status 2 on every rank", "[command]") {
  const int ranks = GENERATE(1, 2);
  const Folder folder;
  const std::string good = "solve " + folder.write("good.mtx", banner + "2 2 2\n1 1 1\n2 2 1\n");
  check_refused("solve absent.mtx -ksp_type cg", ranks, {"absent.mtx", "No such file"});
  check_refused("solve " + folder.write("bad.mtx", banner + "2 2 2\n1 1 1\n2 2 x\n"), ranks, {"bad.mtx:4", "'x'"});
  check_refused(good + " -rhs " + folder.write("b.mtx", column + "3 1\n1\n1\n1\n"), ranks,
                {"right-hand side", "3", "2"});
  check_refused(good + " -guess " + folder.write("x.mtx", column + "2 1\n1\nNaN\n"), ranks,
                {"guess", "x.mtx:4", "row 2", "NaN"});
  check_refused("solve absent.mtx -ksp_rtoll 1", ranks, {"-ksp_rtoll", "nearest is -ksp_rtol"});
  check_refused(good + " -options_file absent.opts", ranks, {"absent.opts"});
}

TEST_CASE("Bad usage is refused before any work", "[command]") {
  const Folder folder;
  check_refused("", 1, {"no command"});
  check_refused("slove A.mtx", 1, {"'slove'"});
  check_refused("solve", 1, {"MATRIX"});
  check_refused("solve A.mtx b.mtx", 1, {"'b.mtx'"});
  check_refused("solve absent.mtx -rsh b.mtx", 1, {"nearest is -rhs"});
  check_refused("solve absent.mtx -ksp_type gmers", 1, {"nearest is 'gmres'"});
  check_refused("solve absent.mtx -repeat 0", 1, {"-repeat"});
  check_refused("solve absent.mtx -o /no/such/x.mtx", 1, {"cannot write /no/such/x.mtx"});
  check_refused("solve " + folder.write("wide.mtx", banner + "1 2 0\n"), 1, {"square", "1 x 2", "lsqr"});
}

TEST_CASE("-help lists the command's options and the solvers'", "[command]") {
  const Finished finished = run("krait solve -help");
  CHECK(finished.status == 0);
  check_mentions(finished.out, {"-rhs FILE", "-ksp_rtol X", "-ksp_gmres_restart N"});
}

TEST_CASE("A file's block size and coordinates reach multigrid", "[command]") {
  // A strip of triangles made of bars, held at one end: it bends easily, which constants cannot represent.
  constexpr int nodes = 400;
  std::string entries = "1 1 9\n2 2 9\n3 3 9\n4 4 9\n", xs, ys;
  int count = 4;
  for (int a = 0; a < nodes; ++a) {
    xs += fmt::format("{}\n", a);
    ys += fmt::format("{}\n", a % 2);
    for (int b = a + 1; b < std::min(a + 3, nodes); ++b, count += 16) {
      const int dx = b - a, dy = b % 2 - a % 2;
      const std::array stretch{-dx, -dy, dx, dy}, rows{2 * a + 1, 2 * a + 2, 2 * b + 1, 2 * b + 2};
      for (int k = 0; k < 16; ++k)
        entries += fmt::format("{} {} {}\n", rows[k / 4], rows[k % 4], stretch[k / 4] * stretch[k % 4]);
    }
  }
  const Folder folder;
  const std::string matrix =
      folder.write("strip.mtx", banner + fmt::format("{0} {0} {1}\n", 2 * nodes, count) + entries);
  const std::string points = folder.write("points.mtx", column + fmt::format("{} 2\n", nodes) + xs + ys);
  const std::string solve = "solve " + matrix + " -pc_type gamg -ksp_rtol 1e-8 -mat_block_size 2";
  const int ranks = GENERATE(1, 3);
  CHECK(2 * report_of(solve + " -coordinates " + points, 0, ranks)["iterations"].get<int>() <
        report_of(solve)["iterations"]);
  check_refused("solve " + matrix + " -coordinates " + points, ranks, {"-mat_block_size"});
  check_refused(solve + " -coordinates " + matrix, ranks, {"coordinates", "800 x 800"});
}

TEST_CASE("solve reports what it tried, and options that can be pasted back", "[command]") {
  const Folder folder;
  std::string entries;
  for (int i = 1; i <= 500; ++i) entries += fmt::format("{0} {0} 0.3\n{0} {1} -1\n{1} {0} -1\n", i, i % 500 + 1);
  const std::string solve =
      "solve " + folder.write("A.mtx", banner + "500 500 1500\n" + entries) + " -ksp_max_it 1 -ksp_rtol 1e-12";
  const json report = report_of(solve);
  check_mentions(report.at("attempts").at(0).at("options"), {"-pc_type gamg"});
  CHECK(report_of(solve + " " + report.at("options").get<std::string>()).at("attempts").empty());
  check_mentions(run("krait " + solve).out, {"Tried", "Options", " with lu"});
}

TEST_CASE("compare ranks the usual methods, and names the winner", "[command]") {
  const int ranks = GENERATE(1, 2);
  const json report = report_of("compare gallery:convection:8 -ksp_rtol 1e-8", 0, ranks);
  REQUIRE(report.at("methods").size() > 8);
  CHECK(report.at("winner") == report.at("methods").at(0).at("options"));
  for (const json& method : report.at("methods")) {
    CHECK(method.at("verdict") == "solved");
    CHECK(method.at("relative_residual") <= 1e-8);
    CHECK(method.at("memory_bytes") > 0);
  }
  CHECK(report_of("solve gallery:convection:8 -ksp_rtol 1e-8 " + report.at("winner").get<std::string>(), 0, ranks)
            .at("iterations") == report.at("methods").at(0).at("iterations"));
}

TEST_CASE("solve and compare are not misled by a penalty", "[command]") {
  // A rod whose ends are held at 1.
  std::string rod = "%%MatrixMarket matrix coordinate real symmetric\n60 60 119\n1 1 1e30\n",
              b = column + "60 1\n1e30\n";
  for (int i = 2; i <= 60; ++i) {
    rod += fmt::format("{0} {0} {1}\n{0} {2} -1\n", i, i == 60 ? 1e30 : 2, i - 1);
    b += i == 60 ? "1e30\n" : "0\n";
  }
  const Folder folder;
  const std::string system = folder.write("A.mtx", rod) + " -rhs " + folder.write("b.mtx", b) + " -ksp_rtol 1e-8";
  const int ranks = GENERATE(1, 3);
  CHECK(report_of("solve " + system, 0, ranks).at("scaled_residual") <= 2e-8);
  const std::string misled = "-ksp_type cg -pc_type jacobi -ksp_norm_type unpreconditioned -ksp_convergence_test petsc";
  check_mentions(run("krait solve " + system + " " + misled, ranks).out, {"Residual", "Scaled"});

  const json report =
      report_of("compare " + system + " -methods '" + misled + "; -ksp_type cg -pc_type jacobi'", 0, ranks);
  CHECK(report.at("winner") == "-ksp_type cg -pc_type jacobi");
  CHECK(report.at("methods").at(1).at("verdict") == "inexact");
}

TEST_CASE("compare takes the user's methods, and ranks those that fail last", "[command]") {
  const std::string compare = "compare gallery:convection:8 -methods ";
  const std::string failing = "-pc_type fieldsplit; -pc_type lu -pc_factor_max_entries 9; -pc_type none -ksp_max_it 3";
  const json report = report_of(compare + "'" + failing + "; -pc_type ilu'");
  std::vector<std::string> verdicts;
  for (const json& method : report.at("methods")) verdicts.push_back(method.at("verdict"));
  CHECK(verdicts == std::vector<std::string>{"solved", "its limit", "no set-up", "refused"});
  CHECK(report_of(compare + "'" + failing + "'", 1).at("winner").is_null());
  CHECK(report_of(compare + "'-pc_type none' -time_limit 1e-9", 1).at("methods").at(0).at("verdict") == "time limit");
  check_mentions(run("krait " + compare + "'-pc_type ilu'").out, {"Iterations", "Memory", "Residual", "Winner"});
  check_refused(compare + "'-pc_type ilo'", 1, {"nearest is 'ilu'"});
  check_refused("compare gallery:poisson:3 -pc_type ilu", 1, {"-methods"});
}

TEST_CASE("Pictures are small, and a file's name stays text in them", "[command]") {
  const Folder folder;
  const std::string matrix = folder.write("<b>&\xff.mtx", banner + "2 2 3\n1 1 2\n2 1 1\n2 2 4\n"),
                    svg = folder.path("a.svg");
  for (const char* command : {"info", "solve", "compare"}) {
    CHECK(run(fmt::format("krait {} '{}' -svg {}", command, matrix, svg), 2).status == 0);
    check_mentions(read_file(svg), {"<svg xmlns", "&#60;b&#62;&#38;\xef\xbf\xbd.mtx</text>", "</svg>"});
    CHECK(read_file(svg).find("<b>") == std::string::npos);
  }
  CHECK(run("krait info gallery:poisson:110 -svg " + svg).status == 0);
  check_mentions(read_file(svg), {"1331000 x 1331000"});
  CHECK(read_file(svg).size() < 20000);
  run("krait solve gallery:jumps:12 -ksp_type richardson -pc_type jacobi -ksp_rtol 0 -svg " + svg);
  check_mentions(read_file(svg), {">8000</text>"});
  CHECK(read_file(svg).size() < 20000);
}

TEST_CASE("A long set-up shows its stage when asked", "[command]") {
  const std::string endless =
      "krait solve gallery:poisson:60 -pc_type ilut -pc_factor_max_fill 1000 -pc_factor_drop 0 -ksp_max_seconds 2";
  check_mentions(run(endless + " -show_progress").errors, {"Factoring by ILUT: ", "ran out of time"});
  CHECK(run(endless).errors.find("Factoring") == std::string::npos);
}

TEST_CASE("Under a driver that is too old, Krait warns once and takes the CPU", "[.][old-driver]") {
  const Finished unnamed = run("krait solve gallery:poisson:4", 2);
  CHECK(unnamed.status == 0);
  check_mentions(unnamed.out, {"on cpu"});
  check_mentions(unnamed.errors, {"computing on the CPU", "driver is for CUDA 10.2", "update the driver"});
  CHECK(unnamed.errors.find("warning") == unnamed.errors.rfind("warning"));

  const Finished named = run("krait solve gallery:poisson:4 -backend cuda", 2);
  CHECK(named.status == 2);
  check_mentions(named.errors, {"needs a GPU", "update the driver"});
}

TEST_CASE("solve takes fields, a preconditioner's matrix, and a discrete gradient", "[command]") {
  const int ranks = GENERATE(1, 3);
  const Folder folder;
  const std::string entries = "1 1 2\n2 2 4\n1 3 1\n3 1 1\n2 3 2\n3 2 2\n";
  const std::string solve = "solve " + folder.write("A.mtx", banner + "3 3 6\n" + entries);
  const std::string pmat = " -pmat " + folder.write("P.mtx", banner + "3 3 7\n" + entries + "3 3 -1.5\n");
  for (const std::string& fields : {std::string("2,1"), folder.write("fields.txt", "1\n1\n0\n")}) {
    const json report =
        report_of(fmt::format("{}{} -pc_type fieldsplit -ksp_rtol 1e-12 -fields {}", solve, pmat, fields), 0, ranks);
    CHECK(report.at("iterations") == 1);
  }
  check_refused(solve + " -fields 2,2", ranks, {"fields", "3 rows"});
  check_refused(solve + " -fields " + folder.write("half.txt", "0\n0.5\n1\n"), ranks, {"fields", "0.5"});
  check_refused(solve + " -pmat " + data_file("plate.mtx"), ranks, {"preconditioner's matrix", "144 x 144"});

  const std::string triangle = "solve " + folder.write("E.mtx", banner + "3 3 9\n1 1 2\n2 2 2\n3 3 2\n1 2 1\n2 1 1\n" +
                                                                    "1 3 -1\n3 1 -1\n2 3 -1\n3 2 -1\n");
  const std::string gradient =
      " -gradient " + folder.write("G.mtx", banner + "3 3 6\n1 1 -1\n1 2 1\n2 2 -1\n2 3 1\n3 1 -1\n3 3 1\n");
  const std::string corners = " -coordinates " + folder.write("xy.mtx", column + "3 2\n0\n1\n0\n0\n0\n1\n");
  const json report = report_of(triangle + gradient + corners + " -ksp_rtol 1e-10", 0, ranks);
  CHECK(report.at("pc_type") == "ams");
  CHECK(report.at("max_error") < 1e-9);
  check_refused(triangle + gradient, ranks, {"-gradient", "-coordinates"});
}
