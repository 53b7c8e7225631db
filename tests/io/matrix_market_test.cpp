#include <cstring>
#include <filesystem>

#include "support/catch.hpp"
#include "support/dense.hpp"
#include "support/files.hpp"
#include "support/systems.hpp"

using namespace test;
using Dense = std::vector<Values>;

// Each rank has a folder of its own, and only rank 0's is read.
namespace {

Matrix read(const std::string& content) {
  return krait::read_matrix<double>(context(), Folder().write("A.mtx", content));
}

Matrix read(const std::string& kind, const std::string& rest) {
  return read("%%MatrixMarket matrix " + kind + "\n" + rest);
}

std::string complaint(const std::string& kind, const std::string& rest) {
  return error_of([&] { read(kind, rest); });
}

Values read_vector(Index size, const std::string& content) {
  return gather(krait::read_vector<double>({context(), size}, Folder().write("b.mtx", content)));
}

const std::string general = "coordinate real general";

}  // namespace

TEST_CASE("Coordinate files") {
  CHECK(to_dense(read(general, "2 3 4\n2 3 1.5\n1 1 2\n2 3 1\n1 2 -3e0\n")) == Dense{{2, -3, 0}, {0, 0, 2.5}});
  CHECK(to_dense(read("coordinate integer symmetric", "2 2 2\n1 1 4\n2 1 7\n")) == Dense{{4, 7}, {7, 0}});
  CHECK(to_dense(read("coordinate real symmetric", "2 2 1\n1 2 7\n")) == Dense{{0, 7}, {7, 0}});
  CHECK(to_dense(read("coordinate pattern symmetric", "2 2 2\n2 2\n2 1\n")) == Dense{{0, 1}, {1, 1}});
  const Matrix skew = read("coordinate real skew-symmetric", "2 2 3\n1 1 0\n2 1 5\n2 2 0\n");
  CHECK(to_dense(skew) == Dense{{0, -5}, {5, 0}});
  CHECK(skew.nonzeros() == 4);
  CHECK(read(general, "0 0 0\n").rows() == 0);
  CHECK(read(general, "5 5 0\n").nonzeros() == 0);
}

TEST_CASE("Array files") {
  CHECK(to_dense(read("array real general", "2 3\n1\n2\n3\n4\n5\n6\n")) == Dense{{1, 3, 5}, {2, 4, 6}});
  CHECK(to_dense(read("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")) == Dense{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}});
  CHECK(to_dense(read("array real skew-symmetric", "3 3\n1\n2\n3\n")) == Dense{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}});
}

TEST_CASE("Files as people save them") {
  const Dense expected{{1, 0}, {0, 2}};
  CHECK(to_dense(read(
            "\xEF\xBB\xBF%%MatrixMarket MATRIX Coordinate Real General\r\n% café\r\n\r\n2 2 2\r\n1\t1\t1\r\n 2 2 2")) ==
        expected);
  CHECK(to_dense(read(general, "2.0 2 2e0\n1.0e+00 +1 1\n2 2.000 2")) == expected);
  CHECK(to_dense(read("%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 1\r% between\r2 2 2 % beside\r\r")) ==
        expected);
}

TEST_CASE("Numbers read as the nearest double") {
  CHECK(read_vector(6,
                    "%%MatrixMarket matrix array real general\n6 "
                    "1\n1.2345678901234567890123456789e-01\n+1.5\n1.0D+03\n1e-320\n1e-400\n-.5\n") ==
        Values{0.12345678901234568, 1.5, 1000, 1e-320, 0, -0.5});
  CHECK(read_vector(2, "-0.25-100 # as Fortran prints it\n1.5+200\n") == Values{-0.25e-100, 1.5e200});
}

TEST_CASE("A malformed file is refused on every rank, with the cause and the line") {
  check_mentions(error_of([] { krait::read_matrix<double>(context(), "/no/such.mtx"); }),
                 {"/no/such.mtx", "No such file"});
  check_mentions(error_of([] { krait::read_matrix<double>(context(), "/"); }), {"directory"});
  check_mentions(error_of([] { read(""); }), {"A.mtx", "empty"});
  check_mentions(error_of([] { read("1 1 1\n"); }), {"A.mtx:1", "no Matrix Market file"});
  check_mentions(error_of([] { read(std::string(2000000, 'x')); }), {"A.mtx:1", "longer than"});
  check_mentions(complaint("coordinate real", "1 1 0\n"), {"A.mtx:1", "four words"});
  check_mentions(complaint("coordinate rael general", "1 1 0\n"), {"A.mtx:1", "'rael'"});
  check_mentions(complaint("array pattern general", "1 1\n"), {"A.mtx:1", "pattern"});
  check_mentions(complaint(general, "% only a comment\n"), {"size line"});
  check_mentions(complaint(general, "2 2\n"), {"A.mtx:2", "size line"});
  check_mentions(complaint(general, "2 -2 1\n"), {"A.mtx:2", "'-2'"});
  check_mentions(complaint("coordinate real symmetric", "2 3 0\n"), {"A.mtx:2", "2 x 3"});
  check_mentions(complaint(general, "2 2 3\n1 1 1\n2 2 1\n"), {"promises 3", "has 2"});
  check_mentions(complaint(general, "2 2 1\n1 1 1\n2 2 1\n1 2 1\n"), {"A.mtx:4", "promises 1", "has 3"});
  check_mentions(complaint(general, "2 2 1000000000000\n1 1 1\n"), {"promises 1000000000000", "has 1"});
  check_mentions(complaint(general, "1000000000000 1000000000000 1\n1 1 1\n"), {"A.mtx", "limit"});
  check_mentions(complaint(general, "2 2 2\n1 1 1\n0 1 1\n"), {"A.mtx:4", "start at 1"});
  check_mentions(complaint(general, "2 2 1\n1 3 1\n"), {"A.mtx:3", "column index 3"});
  check_mentions(complaint(general, "2 2 1\n1.5 1 1\n"), {"A.mtx:3", "'1.5'"});
  check_mentions(complaint(general, "2 2 1\n1 1\n"), {"A.mtx:3", "3 number", "has 2"});
  check_mentions(complaint(general, "2 2 1\n1,1,5\n"), {"A.mtx:3", "spaces and tabs"});
  check_mentions(complaint(general, "2 2 1\n1 1 1,5\n"), {"A.mtx:3", "'1,5'", "comma"});
  check_mentions(complaint(general, "2 2 1\n2 1 nan\n"), {"A.mtx:3", "row 2", "NaN"});
  check_mentions(complaint(general, "2 2 1\n2 1 1.#QNAN\n"), {"A.mtx:3", "'1.#QNAN'"});
  check_mentions(complaint(general, "2 2 1\n2 1 1e999\n"), {"A.mtx:3", "row 2", "infinite"});
  check_mentions(complaint("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n"), {"A.mtx:4", "both triangles"});
}

TEST_CASE("Vectors are columns or rows, arrays or coordinates") {
  CHECK(read_vector(3, "%%MatrixMarket matrix array real general\n1 3\n1\n2\n3\n") == Values{1, 2, 3});
  CHECK(read_vector(3, "%%MatrixMarket matrix coordinate real general\n3 1 3\n3 1 1\n1 1 2\n3 1 4\n") ==
        Values{2, 0, 5});
  CHECK(read_vector(3, "%%MatrixMarket vector coordinate integer general\n3 1\n2 7\n") == Values{0, 7, 0});
  check_mentions(error_of([] { read_vector(3, "%%MatrixMarket matrix array real general\n2 1\n1\n2\n"); }),
                 {"b.mtx", "has 2 entries", "3 are needed"});
  check_mentions(error_of([] { read_vector(4, "%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n"); }),
                 {"b.mtx", "2 x 2"});
}

TEST_CASE("A written vector reads back bit for bit") {
  const Folder folder;
  const std::string path = folder.path(GENERATE("x.mtx", "x.mtx.gz"));
  Values values = random_values(path.ends_with(".gz") ? 1000 : 300000);  // The longer one takes several batches.
  values.insert(values.end(), {-0.0, 0.0, 5e-324, 1.7976931348623157e308, 1e22});
  const Vector x = distribute(values, lopsided(std::ssize(values)));
  krait::write_vector(x, path);
  const Values again = gather(krait::read_vector<double>({context(), x.size()}, path));
  CHECK(std::memcmp(again.data(), values.data(), values.size() * sizeof(double)) == 0);

  if (!path.ends_with(".gz")) return;
  const std::string packed = read_file(path);
  if (context().rank() == 0) CHECK(packed.starts_with("\x1f\x8b"));
  folder.write("x.mtx.gz", packed.substr(0, packed.size() / 2));
  check_mentions(error_of([&] { krait::read_vector<double>(x.layout(), path); }), {"x.mtx.gz", "cut short"});
}

TEST_CASE("A vector that cannot be written is an error on every rank") {
  const Vector x({context(), 3});
  check_mentions(error_of([&] { krait::write_vector(x, "/no/such/x.mtx"); }), {"/no/such/x.mtx", "No such file"});
  check_mentions(error_of([&] { krait::write_vector(x, "/dev/full"); }), {"/dev/full", "No space"});
  CHECK(std::filesystem::is_character_file("/dev/full"));
}
