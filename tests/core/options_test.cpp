#include <krait/krait.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"

using namespace test;
using krait::Options;

TEST_CASE("Options parse names, values and plain words") {
  const Options options(
      "file.mtx -KSP_Rtol 1e-8 -shift -2.5 -bare --twice 1 -twice 1e3 -json - -title \"two words\" more");
  CHECK(options.real("-ksp_rtol", 0) == 1e-8);
  CHECK(options.real("shift", 0) == -2.5);
  CHECK(options.flag("bare"));
  CHECK(options.integer("twice", 0) == 1000);
  CHECK(options.text("json") == "-");
  CHECK(options.text("title") == "two words");
  CHECK(options.arguments() == std::vector<std::string>{"file.mtx", "more"});
  CHECK_FALSE(options.has("absent"));
  CHECK(options.integer("absent", 7) == 7);
}

TEST_CASE("Options take PETSc's booleans") {
  for (const std::string word : {"true", "YES", "1", "On"}) CHECK(Options("-f " + word).flag("f"));
  for (const std::string word : {"False", "no", "0", "OFF"}) CHECK_FALSE(Options("-f " + word).flag("f", true));
  check_mentions(error_of([] { Options("-f maybe").flag("f"); }), {"-f", "'maybe'"});
}

TEST_CASE("Numbers that code sets read back exactly") {
  Options options;
  options.set("third", 1.0 / 3).set("count", 2000000000).set("on", true).set("word", "cg");
  CHECK(options.real("third", 0) == 1.0 / 3);
  CHECK(options.integer("count", 0) == 2000000000);
  CHECK(options.flag("on"));
  CHECK(options.text("word") == "cg");
}

TEST_CASE("A value of the wrong kind is refused by name") {
  check_mentions(error_of([] { Options("-n 2.5").integer("n", 0); }), {"-n", "integer", "'2.5'"});
  check_mentions(error_of([] { Options("-x 1,5").real("x", 0); }), {"-x", "number", "'1,5'"});
  check_mentions(error_of([] { Options("-x nan").real("x", 0); }), {"-x", "number"});
  check_mentions(error_of([] { Options("-x -y").real("x", 0); }), {"-x", "needs a value"});
}

TEST_CASE("An option file is read where it stands") {
  const Folder folder;
  const std::string inner = folder.write("inner", "-c 3");
  const std::string outer = folder.write(
      "outer", "\xEF\xBB\xBF# a comment\r\n-a 1 -b 1  # -b 9\r\n\r\n-flag\r\n\t-options_file " + inner + "\n-d x\n");
  const Options options("-a 0 -options_file " + outer + " -b 2");
  CHECK(options.integer("a", -1) == 1);
  CHECK(options.integer("b", -1) == 2);
  CHECK(options.integer("c", -1) == 3);
  CHECK(options.flag("flag"));
  check_mentions(error_of([&] { options.real("d", 0); }), {outer + ":6"});
}

TEST_CASE("An option file reads as people save it") {
  const Folder folder;
  const Options options("-options_file '" +
                        folder.write("é 1", "\xEF\xBB\xBF-A\t+1D3 # é\r\n\r\n-b \"C:\\x #1\"\r-c 2#two\r-d 0,5") + "'");
  CHECK(options.real("a", 0) == 1000);
  CHECK(options.text("b") == "C:\\x #1");
  CHECK(options.integer("c", 0) == 2);
  check_mentions(error_of([&] { options.real("d", 0); }), {"é 1:5", "'0,5'", "point"});
}

TEST_CASE("A bad option file is named") {
  const Folder folder;
  const auto error_reading = [](const std::string& path) {
    return error_of([&] { Options("-options_file " + path).has("a"); });
  };
  check_mentions(error_reading(folder.path("absent")), {"absent", "No such file"});
  check_mentions(error_reading(folder.path("")), {"directory"});
  check_mentions(error_reading(folder.write("stray", "-a 1\nksp_type cg\n")), {"stray:2", "'ksp_type'"});
  check_mentions(error_reading(folder.write("open", "-a 'b\n")), {"open:1", "not closed"});
  check_mentions(error_reading(folder.write("loop", "-options_file " + folder.path("loop"))), {"nest", "loop"});
}

TEST_CASE("check_options offers the nearest valid name") {
  const auto complaint = [](const char* text) { return error_of([&] { krait::check_options(text); }); };
  check_mentions(complaint("-ksp_rtoll 1e-8"), {"unknown option -ksp_rtoll", "nearest is -ksp_rtol"});
  check_mentions(complaint("-ksp_type gmress"), {"-ksp_type", "nearest is 'gmres'"});
  check_mentions(complaint("-pc_type jacoby"), {"nearest is 'jacobi'"});
  check_mentions(complaint("-ksp_rtol 2"), {"-ksp_rtol", "less than 1"});
  check_mentions(complaint("-ksp_max_it -1"), {"-ksp_max_it", "at least 0"});
  check_mentions(complaint("-ksp_max_it 1e10"), {"-ksp_max_it", "less than"});
  check_mentions(complaint("-ksp_gmres_restart 0"), {"at least 1"});
  check_mentions(complaint("-ksp_type cg -ksp_pc_side right"), {"cg", "-ksp_pc_side right"});
  check_mentions(complaint("-ksp_type gmres -ksp_norm_type natural"), {"gmres", "natural"});
  check_mentions(complaint("-ksp_pc_side right -ksp_norm_type natural"), {"no Krylov method"});

  const Options own("-steps 5 -ksp_type CG -ksp_divtol inf");
  CHECK_THROWS_AS(krait::check_options(own), krait::Error);
  CHECK(own.has("steps"));
  CHECK_NOTHROW(krait::check_options(own));
}

TEST_CASE("The help lists each method's options") {
  check_mentions(krait::options_help(), {"-ksp_type cg|fcg", "-pc_type jacobi|pbjacobi", "-ksp_gmres_restart N",
                                         "Default: 1e-5", "-ksp_gmres_modifiedgramschmidt", "-backend"});
}

TEST_CASE("An integer that is set keeps all its bits") {
  constexpr krait::Index odd = (krait::Index{1} << 53) + 1;
  CHECK(krait::Options().set("n", odd).integer("n", 0) == odd);
}
