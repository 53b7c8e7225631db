#include <fmt/format.h>

#include <complex>

#include "io/reader.hpp"
#include "support/catch.hpp"
#include "support/dense.hpp"
#include "support/shared_folder.hpp"

using namespace test;

namespace {

using Complexes = std::vector<std::complex<double>>;

// The readers ignore line 2, but for its fifth count.
std::string boeing(const std::string& type_and_sizes, const std::string& formats, const std::string& rest,
                   int rhs_lines = 0) {
  return fmt::format("A title\n 3 1 1 1 {}\n{} 0\n{}\n{}", rhs_lines, type_and_sizes, formats, rest);
}

krait::StoredSystem<double> system_in(const std::string& text) {
  const SharedFolder folder;
  return krait::read_system<double>(context(), folder.write("A.rb", text));
}

Dense matrix_in(const std::string& text) { return to_dense(system_in(text).matrix); }

std::string complaint_of(const std::string& text) {
  return error_of([&] { system_in(text); });
}

std::string warning_of(const std::string& text) {
  const auto reader = krait::detail::open_reader(Folder().write("A.rb", text), {});
  while (!reader->read().empty()) continue;
  return reader->warning();
}

// A matrix of one column, with so many values.
std::string column_file(int count, const std::string& format, const std::string& values) {
  std::string indices;
  for (int row = 1; row <= count; ++row) indices += fmt::format("{:2}", row);
  return boeing(fmt::format("RRA {0} 1 {0}", count), "(2I2) (9I2) " + format,
                fmt::format(" 1{:2}\n{}\n{}\n", count + 1, indices, values));
}

Values values_in(int count, const std::string& format, const std::string& values) {
  const SharedFolder folder;
  return gather(krait::read_vector<double>({context(), count}, folder.write("b", column_file(count, format, values))));
}

const std::string narrow_formats = "(9I1) (9I1) (4F4.1) (4F4.1)";

}  // namespace

TEST_CASE("Harwell-Boeing files of each real type") {
  CHECK(matrix_in(boeing("RUA 2 2 3", narrow_formats, "134\n122\n 1.5-2.0 3.0\n")) == Dense{{1.5, 0}, {-2, 3}});
  CHECK(matrix_in(boeing("RRA 2 3 2", narrow_formats, "1223\n21\n 4.0 5.0\n")) == Dense{{0, 0, 5}, {4, 0, 0}});
  CHECK(matrix_in(boeing("rsa 2 2 2", narrow_formats, "133\n12\n 4.0 5.0\n")) == Dense{{4, 5}, {5, 0}});
  CHECK(matrix_in(boeing("RZA 2 2 1", narrow_formats, "122\n2\n 5.0\n")) == Dense{{0, -5}, {5, 0}});
  CHECK(matrix_in(boeing("iua 2 2 2", "(9I1) (9I1) (2I2)", "123\n12\n17-3\n")) == Dense{{17, 0}, {0, -3}});
  CHECK(matrix_in(boeing("PSA 2 2 2", "(9I1) (9I1)", "123\n22\n")) == Dense{{0, 1}, {1, 1}});
  CHECK(system_in(boeing("RUA 2 2 0", narrow_formats, "111\n\n\n")).matrix.nonzeros() == 0);
}

TEMPLATE_TEST_CASE("Complex Harwell-Boeing files are mirrored as their type says", "", std::complex<double>) {
  const auto [type, above] = GENERATE(std::pair{"CSA", 3.0}, std::pair{"CHA", -3.0});
  const SharedFolder folder;
  // A value's two parts may lie on two lines.
  const std::string path = folder.write("A.rb", boeing(fmt::format("{} 2 2 2", type), "(9I1) (9I1) (3F4.1) (4F4.1)",
                                                       "F 1\n133\n12\n 1.0 0.0 2.0\n 3.0\n 0.0 0.0 0.0 1.0\n", 1));
  CHECK(krait::file_contents(context(), path).is_complex);
  if constexpr (krait::has_scalar<TestType>) {
    const auto [A, b] = krait::read_system<TestType>(context(), path);
    auto product = A.left_vector();
    A.apply(b.value(), product);
    const std::vector<Index> rows{0, 1};
    CHECK(product.gather(rows) == Complexes{{-above, 2}, 0});
  }
}

TEST_CASE("Fortran's formats are read as Fortran reads them") {
  CHECK(values_in(3, "(2D9.3)", "-.125D+01-.250d-00\n0.500E 02") == Values{-1.25, -0.25, 50});
  CHECK(values_in(3, "(3E8.2)", " .25-100-.25+100  .25+01") == Values{0.25e-100, -0.25e100, 2.5});
  CHECK(values_in(2, "(2G12.4)", "  1.500     -0.2500E+09") == Values{1.5, -0.25e9});
  CHECK(values_in(2, "(1X,2F3.1)", " 1.52.5") == Values{1.5, 2.5});
  CHECK(values_in(2, "( 2(1x, es9.1e3) )", "  1.5E+001 -2.5E-001") == Values{15, -0.25});
  for (const char* format : {"(1P,2E8.1)", "(1P2D8.1)", "(2(1PE8.1))"}) {
    CHECK(values_in(2, format, " 1.5E+01    25.0") == Values{15, 2.5});  // An exponent overrides the scale factor.
  }
  CHECK(values_in(2, "(2F4.2)", "1250 1.5") == Values{12.5, 1.5});
  check_mentions(warning_of(column_file(2, "(2F4.2)", "1250 1.5")), {"line 7", "without a point"});
  CHECK(values_in(2, "(2F4.1)", fmt::format("{:72}CARD0007", " 1.5 2.5")) == Values{1.5, 2.5});
}

TEST_CASE("Harwell-Boeing files that do not keep to their columns") {
  CHECK(values_in(3, "(3E20.12)", "1.5 -2.5\t3.5e0") == Values{1.5, -2.5, 3.5});
  // As SciPy writes them.
  CHECK(values_in(3, "(3E25.16)", fmt::format("{:24.16E}{:24.16E}{:24.16E}", 0.1, 2.0, 1e100)) ==
        Values{0.1, 2, 1e100});
  CHECK(values_in(3, "(3E25.16)", fmt::format("{:24.16E}{:24.16E}{:24.16E}", 0.1, -1e-100, -2.0)) ==
        Values{0.1, -1e-100, -2});
  CHECK(matrix_in("\xEF\xBB\xBF\r\n3 1 1 1\r\nrua 1 1 1\r\n(2I2)(1I2)(1F4.1)\r\n 1 2\r\n 1\r\n\r\n 7.0") == Dense{{7}});
}

TEST_CASE("A Harwell-Boeing file's first full right-hand side is read, and others are told of") {
  const auto file = [](const std::string& type, const std::string& rhs) {
    return boeing("RUA 2 2 2", narrow_formats, type + "\n123\n12\n 4.0 5.0\n" + rhs, 1);
  };
  for (const std::string& text : {file("F 1 0", " 6.0 7.0\n"), file("F X 1", " 6.0 7.0\n 1.5 1.4\n")}) {
    CHECK(gather(system_in(text).rhs.value()) == Values{6, 7});
    CHECK(warning_of(text).empty());
  }
  const std::string two = file("FNN 2", " 6.0 7.0 8.0 9.0\n"), sparse = file("MNN 1 1", "12\n1\n 6.0\n");
  CHECK(gather(system_in(two).rhs.value()) == Values{6, 7});
  check_mentions(warning_of(two), {"first of its 2 right-hand sides"});
  CHECK_FALSE(system_in(sparse).rhs);
  check_mentions(warning_of(sparse), {"sparse right-hand sides"});
  check_mentions(complaint_of(file("F 1", " 6.0\n")), {"A.rb:9", "ends within its right-hand side"});
}

TEST_CASE("A Harwell-Boeing file may take several batches") {
  constexpr Index n = 40000;
  std::string indices, values;
  for (Index row = 1; row <= n; ++row) indices += fmt::format("{}\n", row), values += fmt::format("{}.\n", row);
  const auto [A, b] = system_in(boeing(fmt::format("RUA {0} {0} {0}", n), "(I6) (I6) (F7.0) (F7.0)",
                                       fmt::format("F 1\n{0}{1}\n{0}{2}{2}", indices, n + 1, values), n));
  CHECK(gather(b.value()).back() == n);
  CHECK(holds(A, diagonal(gather(b.value()))));
}

TEST_CASE("A malformed Harwell-Boeing file is refused, with the cause and the line") {
  const auto of_heading = [](const std::string& type_and_sizes, const std::string& formats = narrow_formats) {
    return complaint_of(boeing(type_and_sizes, formats, "123\n12\n 4.0 5.0\n"));
  };
  check_mentions(of_heading("RSE 2 2 2"), {"A.rb:3", "elemental"});
  check_mentions(of_heading("RXA 2 2 2"), {"A.rb:3", "'rxa'"});
  check_mentions(of_heading("RUA 2 -2 2"), {"A.rb:3", "'-2'", "columns"});
  check_mentions(of_heading("RSA 3 2 2"), {"A.rb:3", "3 x 2"});
  check_mentions(of_heading("RUA 2 2 2", "(9I1) (9I1)"), {"A.rb:4", "values is missing"});
  check_mentions(of_heading("RUA 2 2 2", "(9I1) (9F1.0) (4F4.1)"), {"A.rb:4", "row indices", "'(9F1.0)'"});
  check_mentions(of_heading("RUA 2 2 2", "(9I1) (9I1) (4A4)"), {"A.rb:4", "'(4A4)'"});
  check_mentions(of_heading("RUA 2 2 1000000000000"), {"A.rb:5", "pointer 3 is 3", "1000000000001"});

  const auto of_body = [](const std::string& body) { return complaint_of(boeing("RSA 2 2 2", narrow_formats, body)); };
  check_mentions(of_body("012\n12\n 4.0 5.0\n"), {"A.rb:5", "pointer 1 is 0"});
  check_mentions(of_body("132\n12\n 4.0 5.0\n"), {"A.rb:5", "pointer 3 is 2"});
  check_mentions(of_body("1233\n12\n 4.0 5.0\n"), {"A.rb:5", "more column pointers"});
  check_mentions(of_body("123\n13\n 4.0 5.0\n"), {"A.rb:6", "row index 3"});
  check_mentions(of_body("123\n21\n 4.0 5.0\n"), {"A.rb:6", "both triangles"});
  check_mentions(of_body("123\n12\n 4.0\n"), {"A.rb:7", "ends within its values"});
  check_mentions(of_body("123\n12\n 4.0 5,0\n"), {"A.rb:7", "'5,0'", "(4F4.1)"});
  check_mentions(of_body("123\n12\n 4.0 5.0 6.0\n"), {"A.rb:7", "more values"});
  check_mentions(of_body("123\n12\n 4.0 5.0\n 6.0\n"), {"A.rb:8", "goes on"});
  check_mentions(complaint_of(column_file(1, "(E9.1)", " 1.0E+999")), {"A.rb:7", "row 1, column 1", "infinite"});
}
