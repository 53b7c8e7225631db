#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <complex>

#include "io/petsc_format.hpp"
#include "support/catch.hpp"
#include "support/shared_folder.hpp"

using namespace test;

namespace {

constexpr Index matrix_class = 1211216, vector_class = 1211214;

template <class Number>
std::string big_endian(const std::vector<Number>& numbers) {
  std::string bytes;
  for (const Number number : numbers) {
    const auto low_first = std::bit_cast<std::array<char, sizeof(Number)>>(number);
    bytes.append(low_first.rbegin(), low_first.rend());
  }
  return bytes;
}

std::string narrow(const std::vector<std::int32_t>& numbers) { return big_endian(numbers); }

const Sparse expected = dense({{4, 0, 0.1}, {0, 0, 0}, {-1, 2, 3}});

template <class Integer = std::int32_t, class Real = double>
std::string matrix_bytes() {
  return big_endian<Integer>({matrix_class, 3, 3, 5, 2, 0, 3, 0, 2, 0, 1, 2}) +
         big_endian<Real>({4, Real(0.1), -1, 2, 3});
}

template <class Integer = std::int32_t, class Real = double>
std::string vector_bytes(const std::vector<Real>& values = {7, 8, 9}) {
  return big_endian<Integer>({vector_class, Integer(values.size())}) + big_endian(values);
}

// Each double, widened.
std::string quad_bytes(const Values& values) {
  std::vector<std::uint64_t> halves;
  for (const double value : values) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t exponent = value == 0 ? 0 : std::ilogb(value) + 16383;
    halves.insert(halves.end(), {bits >> 63 << 63 | exponent << 48 | bits << 12 >> 16, bits << 60});
  }
  return big_endian(halves);
}

// The type that a vector of these bytes is taken for, with a question mark if a warning names the doubt.
std::string reading_of(const std::string& bytes, int value_bytes) {
  const Folder folder;
  const std::string heading = narrow({vector_class, static_cast<int>(bytes.size()) / value_bytes});
  const auto file = krait::detail::petsc_contents(krait::detail::InputFile(folder.write("b", heading + bytes)), {});
  const char* type = file.scalar.part_bytes == 4 ? "float" : file.scalar.part_bytes == 8 ? "double" : "quad";
  if (!file.warning.empty()) check_mentions(file.warning, {"may hold", "-binary_scalar"});
  return fmt::format("{}{}{}", file.scalar.is_complex ? "complex_" : "", type, file.warning.empty() ? "" : "?");
}

template <class Real>
std::string without_imaginary_parts(const Values& values) {
  std::vector<Real> parts;
  for (const double value : values) parts.insert(parts.end(), {static_cast<Real>(value), 0});
  return big_endian(parts);
}

krait::StoredSystem<double> read(const std::string& bytes, const krait::Context& where = context()) {
  const SharedFolder folder;
  return krait::read_system<double>(where, folder.write("A.dat", bytes));
}

template <class Complex = std::complex<double>>
void check_complex(const std::string& bytes, const std::vector<Complex>& values, const char* options = "") {
  if constexpr (krait::has_scalar<Complex>) {
    const SharedFolder folder;
    const std::string path = folder.write("b.dat", bytes);
    const krait::Context where = new_context(options);
    CHECK(krait::file_contents(where, path).is_complex);
    CHECK(krait::read_vector<Complex>({where, 2}, path).gather(std::vector<Index>{0, 1}) == values);
  }
}

}  // namespace

TEST_CASE("PETSc files of each width are known by their content, with their right-hand side") {
  for (const std::string& bytes :
       {matrix_bytes() + vector_bytes(), matrix_bytes<Index>() + vector_bytes<Index>(), vector_bytes() + matrix_bytes(),
        matrix_bytes() + matrix_bytes() + vector_bytes() + vector_bytes<std::int32_t, double>({1, 1, 1})}) {
    const auto [A, b] = read(bytes);
    CHECK(holds(A, expected));
    CHECK(gather(b.value()) == Values{7, 8, 9});
  }
  const std::string other_size = vector_bytes<std::int32_t, double>({1, 2});
  CHECK(gather(read(matrix_bytes() + other_size + vector_bytes()).rhs.value()) == Values{7, 8, 9});
  CHECK(gather(read(other_size + matrix_bytes() + vector_bytes()).rhs.value()) == Values{7, 8, 9});
  // Four doubles would end where these floats and their vector do.
  const auto floats = read(narrow({matrix_class, 2, 2, 4, 2, 2, 0, 1, 0, 1}) + big_endian<float>({1, 2, 3, 4}) +
                           vector_bytes<std::int32_t, float>({5, 6}));
  CHECK(holds(floats.matrix, dense({{1, 2}, {3, 4}})));
  CHECK_FALSE(read(matrix_bytes()).rhs);
  CHECK_FALSE(read(matrix_bytes() + vector_bytes<std::int32_t, double>({1, 2})).rhs);
  CHECK(holds(read(matrix_bytes() + narrow({1211218, 1, 0})).matrix, expected));  // An index set follows.
  CHECK(
      holds(read(narrow({matrix_class, 2, 2, -1}) + big_endian<double>({1, 2, 3, 4})).matrix, dense({{1, 2}, {3, 4}})));
  Sparse rounded = expected;
  rounded(0, 2) = 0.1F;
  CHECK(holds(read(matrix_bytes<Index, float>() + vector_bytes<Index, float>()).matrix, rounded));
}

TEST_CASE("Eight bytes are a double, unless they can only be a complex float or are said to be") {
  const std::string heading = narrow({vector_class, 2});
  check_complex(heading + big_endian<double>({1, 2, 3, 4}), {{1, 2}, {3, 4}});
  check_complex(heading + big_endian<float>({1, 2, 0, 4}), {{1, 2}, {0, 4}});
  check_complex(heading + big_endian<float>({1, 0, 3, 0}), {{1, 0}, {3, 0}}, "-binary_scalar complex_float");
  Values nearly_equal{0.3};  // Their low halves look like floats.
  while (nearly_equal.size() < 100) nearly_equal.push_back(std::nextafter(nearly_equal.back(), 1));
  for (const Values& values : {nearly_equal, random_values(100), Values{1, 0, -4, 5e-324}, Values{1 + 0x3p-23}}) {
    const SharedFolder folder;
    CHECK(gather(krait::read_vector<double>({context(), std::ssize(values)},
                                            folder.write("b", vector_bytes(values)))) == values);
  }
}

TEST_CASE("Quad precision is read, and rounded to the nearest double") {
  const std::string matrix = narrow({matrix_class, 3, 3, 5, 2, 0, 3, 0, 2, 0, 1, 2}) + quad_bytes({4, 0.1, -1, 2, 3});
  const auto [A, b] = read(matrix + narrow({vector_class, 3}) + quad_bytes({0, -1e-30, 7e20}));
  CHECK(holds(A, expected));
  CHECK(gather(b.value()) == Values{0, -1e-30, 7e20});

  const auto vector_of = [](const std::string& bytes, const char* options = "") {
    const SharedFolder folder;
    const std::string path = folder.write("b", narrow({vector_class, 3}) + bytes);
    return gather(krait::read_vector<double>({new_context(options), 3}, path));
  };
  // A third; a tie; and a number just above that tie.
  constexpr std::uint64_t one = 0x3FFF000000000000, tie = std::uint64_t{1} << 59;
  CHECK(vector_of(big_endian<std::uint64_t>({0x3FFD555555555555, 0x5555555555555555, one, tie, one, tie + 1})) ==
        Values{1.0 / 3, 1, std::nextafter(1.0, 2)});
  CHECK(vector_of(quad_bytes({32, 32, 32}), "-binary_scalar quad") == Values{32, 32, 32});
  const std::string too_large = quad_bytes({1, 2}) + big_endian<std::uint64_t>({0x5000000000000000, 0});
  check_mentions(error_of([&] { vector_of(too_large, "-binary_scalar quad"); }), {"row 2"});
  check_complex(narrow({vector_class, 2}) + quad_bytes({1, 0.1, 3, -4}), {{1, 0.1}, {3, -4}});
}

TEST_CASE("A rare scalar type is recognised, or the doubt is named") {
  for (const Values& values : {random_values(100), Values{0.1}, Values{4.1, -1}})
    CHECK(reading_of(quad_bytes(values), 16).starts_with("quad"));
  for (const Values& values : {Values{1}, Values{2, -1}, Values{6, -1, 0}, Values{1, 2, 3, 1000}})
    CHECK(reading_of(quad_bytes(values), 16) == "quad?");
  for (const Values& values : {Values{4096, -1024}, Values{2e6, -1e6}})
    CHECK(reading_of(quad_bytes(values), 16).ends_with('?'));
  CHECK(reading_of(quad_bytes({1, 2}), 32) == "complex_quad");

  for (const std::vector<float>& parts : std::vector<std::vector<float>>{
           {2.5F, 0.3F, 2.5F, 0.3F}, {2.5F, 0.3F, -1, 0}, {4, 0.01F, -1, 0.2F}, {2.5F, 1.F / 3, -1, 0}, {2, 0.5F}})
    CHECK(reading_of(big_endian(parts), 8) == "double?");
  for (const Values& values : {random_values(100), Values{4, -1}, Values{2, -1}, Values{0.1}})
    CHECK(reading_of(without_imaginary_parts<float>(values), 8) == "double?");
}

TEST_CASE("A rare scalar type is not misread in silence, however few or extreme its numbers") {
  const auto is_noticed = [](const std::string& reading, const char* type) {
    return reading == type || reading.ends_with('?');
  };
  for (const double unit : {1e-30, 1e-20, 1e-12, 1e-6, 1e-3, 0.1, 1e3, 1e6, 2.1e11, 1e20, 1e30}) {
    for (Values values : {Values{1}, {4, -1}, {6, -1}, {8.0 / 3, -1.0 / 3}, {2, -1.3, -0.7}, random_values(100)}) {
      for (double& value : values) value *= unit;
      CAPTURE(unit, values[0], values.size());
      CHECK(is_noticed(reading_of(quad_bytes(values), 16), "quad"));
      CHECK(is_noticed(reading_of(without_imaginary_parts<float>(values), 8), "complex_float"));
    }
    const float re = float(2.5 * unit), im = float(0.3 * unit), beside = float(-unit);
    for (const std::vector<float>& parts : {std::vector{re, im}, {re, im, beside, 0}, {0, im}}) {
      CAPTURE(unit, parts[0], parts.size());
      CHECK(is_noticed(reading_of(big_endian(parts), 8), "complex_float"));
    }
  }
  for (const double value : {0.5, 3.0, 4.0, 8.0, 10.0, 1.0 / 3}) {
    CAPTURE(value);
    CHECK(is_noticed(reading_of(quad_bytes({value}), 16), "quad"));
  }
  CHECK(reading_of(big_endian<float>({8.F / 3, 0.01F, -1.F / 3, 0}), 8) == "double?");

  // Small entries, whose imaginary parts are only rounding.
  std::vector<float> parts{2, 0};
  const Values noise = random_values(2000);
  for (int k = 0; k < 2000; k += 2) parts.insert(parts.end(), {float(1e-7 * noise[k]), float(1e-22 * noise[k + 1])});
  CHECK(is_noticed(reading_of(big_endian(parts), 8), "complex_float"));
}

TEST_CASE("Ordinary numbers leave no doubt in any units") {
  Values bell;  // It ends near the smallest double.
  for (int k = 0; k < 100; ++k) bell.push_back(std::exp(-0.07 * k * k));
  std::vector<Values> cases{bell, {0.1 + 0.2}, {1, 1e-17, -3e-16}};
  for (int power = -30; power <= 30; ++power) {
    const double unit = std::pow(10.0, power);
    cases.insert(cases.end(), {{unit}, {4 * unit, -unit}, {6 * unit, -unit, 1}, {8 * unit / 3, -unit / 3}});
  }
  for (const double n : {2, 4, 8, 16, 32, 64, 128, 256, 512, 1024})
    cases.insert(cases.end(), {{4 * n, -n}, {4 * n * n, -n * n, 1}, {2 + 1 / (n * n), -1}, {6 / n, -1 / n}});
  for (const Values& values : cases) {
    CAPTURE(values[0], values.size());
    CHECK(reading_of(big_endian(values), 8) == "double");
    CHECK(reading_of(without_imaginary_parts<double>(values), 16) == "complex_double");
    Values damped;
    for (const double value : values) damped.insert(damped.end(), {value, 0.02 * value});
    CHECK(reading_of(big_endian(damped), 16) == "complex_double");
  }
}

TEST_CASE("Ordinary numbers leave no doubt of their type") {
  Values integers, narrowed;
  for (const double value : random_values(1000)) {
    integers.push_back(std::round(2e6 * value));
    narrowed.push_back(static_cast<float>(value));
  }
  std::vector<Values> cases{random_values(100), integers,      narrowed, {0}, {1}, {2}, {0.1},
                            {1e30, 4, -1},      {4.000001, -1}};
  for (int n = 1; n <= 300; ++n) {
    const double h = 1.0 / n;
    cases.insert(cases.end(), {{4 + h * h, -1}, {6 * h, -h}, {2.0 * n * n, -1.0 * n * n}, {h * h}});
  }
  for (const Values& values : cases) {
    CAPTURE(values[0], values.size());
    CHECK(reading_of(big_endian(values), 8) == "double");
  }
  for (const Values& values : {random_values(100), integers, narrowed, Values{0}, Values{1}, Values{2}, Values{0.1},
                               Values{2, -1}, Values{3.75, -1}, Values{6, -1}, Values{400, -100}}) {
    CAPTURE(values[0], values.size());
    CHECK(reading_of(without_imaginary_parts<double>(values), 16) == "complex_double");
  }
  for (const Values& parts : {random_values(100), Values{2.5, 0.3}, Values{2, 2}, Values{4, 1e-9, -1, 0}, Values{0, 1}})
    CHECK(reading_of(big_endian(parts), 16) == "complex_double");
}

TEST_CASE("PETSc's note beside a file gives its block size") {
  const SharedFolder folder;
  folder.write("A.dat.info", "-vecload_block_size 1\n-matload_block_size 3\n");
  CHECK(krait::read_matrix<double>(context(), folder.write("A.dat", matrix_bytes())).block_size() == 3);
  CHECK(krait::read_matrix<double>(new_context("-mat_block_size 1"), folder.path("A.dat")).block_size() == 1);
}

TEST_CASE("A damaged PETSc file is refused with the cause") {
  const auto complaint = [](const std::string& bytes) { return error_of([&] { read(bytes); }); };
  const std::string two = big_endian<double>({1, 2});
  check_mentions(complaint(matrix_bytes().substr(0, 80)), {"A.dat", "cut short"});
  check_mentions(complaint(matrix_bytes().substr(0, 10)), {"A.dat", "cut short"});
  check_mentions(complaint(narrow({1211218, 1, 0})), {"starts with a matrix or a vector"});
  check_mentions(complaint(narrow({matrix_class, -2, 2, 0})), {"impossible sizes"});
  check_mentions(complaint(big_endian<Index>({matrix_class, 1000000000, 1000000000, 1000000000000})),
                 {"1000000000000 entries"});
  check_mentions(complaint(narrow({matrix_class, 2, 2, 2, 1, 1, 0, 2}) + two), {"row 1 has column 2"});
  check_mentions(complaint(narrow({matrix_class, 2, 2, 2, 3, -1, 0, 1}) + two), {"length of row 0, 3"});
  check_mentions(complaint(narrow({matrix_class, 2, 0, 0, 5, 0})), {"length of row 0, 5"});
  check_mentions(complaint(narrow({matrix_class, 2, 2, 2, 1, 0, 0, 1}) + two), {"promises 2", "have 1"});
  check_mentions(complaint(matrix_bytes() + vector_bytes<std::int32_t, double>({1, NAN, 1})),
                 {"row 1 of the right-hand side is NaN"});
  check_mentions(error_of([] { read(matrix_bytes(), new_context("-binary_scalar float")); }), {"-binary_scalar"});
}

TEST_CASE("Krait writes PETSc's bytes") {
  const SharedFolder folder;
  const std::string path = folder.path("A.petsc");
  for (const bool is_wide : {false, true}) {
    const Matrix A = distribute(expected, new_context(is_wide ? "-binary_index_bits 64" : ""));
    krait::write_system(A, distribute({7, 8, 9}, A.row_layout()), path);
    CHECK(read_file(path) ==
          (is_wide ? matrix_bytes<Index>() + vector_bytes<Index>() : matrix_bytes() + vector_bytes()));
    check_mentions(error_of([&] { krait::write_system(A, A.left_vector(), folder.path("A.mtx")); }), {".petsc"});
  }
}

TEST_CASE("Public PETSc files read as their index says", "[reference]") {
  int objects = 0;
  const auto check = [&]<class T>(T, std::map<std::string, std::string>& row) {
    if constexpr (krait::has_scalar<T>) {
      const std::string path = reference_path("formats/" + row["file"]);
      const std::complex sum(std::stod(row["sum_real"]), std::stod(row["sum_imag"]));
      const auto [A, b] = krait::read_system<T>(context(), path);
      const bool is_second = row["shows"].find("object 2") != std::string::npos;
      auto ones = A.right_vector(), sums = A.left_vector();
      ones.fill(1);
      A.apply(ones, sums);
      CHECK(A.rows() == std::stol(row["rows"]));
      CHECK((is_second ? b.value().size() : A.nonzeros()) == std::stol(row["stored_after_expansion"]));
      CHECK(near(is_second ? b.value().norm() : A.norm(), std::stod(row["frobenius"])));
      CHECK(std::abs((is_second ? b.value() : sums).sum() - sum) < 1e-12);
      ++objects;
    }
  };
  for (auto& row : reference_table("formats/index.tsv")) {
    if (!row["shows"].starts_with("PETSc") || row["shows"].find("object 3") != std::string::npos) continue;
    CAPTURE(row["file"], row["shows"]);
    const bool is_complex = row["shows"].find("complex") != std::string::npos;
    CHECK(krait::file_contents(context(), reference_path("formats/" + row["file"])).is_complex == is_complex);
    is_complex ? check(std::complex<double>{}, row) : check(0.0, row);
  }
  CHECK(objects > 20);
}
