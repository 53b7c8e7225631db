#include "support/catch.hpp"
#include "support/shared_folder.hpp"

using namespace test;

namespace {

const std::string banner = "%%MatrixMarket matrix coordinate real general\n";

krait::StoredSystem<double> read(const std::string& rest, const krait::Context& where = context()) {
  const SharedFolder folder;
  return krait::read_system<double>(where, folder.write("A.mtx", banner + rest));
}

Values read_column(const std::string& text) {
  const SharedFolder folder;
  return gather(krait::read_vector<double>({context(), 3}, folder.write("b.txt", text)));
}

}  // namespace

TEST_CASE("AmgX's right-hand side is read, with or without its length") {
  const std::string matrix = "2 2 2\n1 1 4\n2 2 5\n";
  for (const std::string& rest : {"%%AMGX rhs\n" + matrix + "2\n7\n", "%%NVAMG 1 1 rhs\n" + matrix + "2\n2\n7\n",
                                  "%%AMGX rhs solution sorted\n" + matrix + "2\n2\n7\n2\n0\n0\n",
                                  std::string("%%AMGX base0 rhs solution\n2 2 2\n0 0 4\n1 1 5\n2\n7\n0\n0\n")}) {
    CAPTURE(rest);
    const auto [A, b] = read(rest);
    CHECK(holds(A, diagonal({4, 5})));
    CHECK(gather(b.value()) == Values{2, 7});
  }
  CHECK_FALSE(read("%%AMGX solution\n" + matrix + "1\n1\n").rhs);
  check_mentions(error_of([&] { read("%%AMGX rhs\n" + matrix + "2\n"); }), {"A.mtx:6", "AmgX's line 2 more", "has 3"});
  check_mentions(error_of([&] { read("%%AMGX rhs\n" + matrix + "1\n2\n3\n"); }), {"A.mtx:6", "its length, 2"});
}

TEST_CASE("AmgX's blocks and its separate diagonal are read") {
  const auto [A, b] = read("%%AMGX 2 2 diagonal rhs\n4 4 1\n1 4 9\n1 2 3 4\n5 6 7 8\n1\n2\n3\n4\n");
  CHECK(A.block_size() == 2);
  CHECK(holds(A, dense({{1, 2, 0, 9}, {3, 4, 0, 0}, {0, 0, 5, 6}, {0, 0, 7, 8}})));
  CHECK(gather(b.value()) == Values{1, 2, 3, 4});
}

TEST_CASE("A file's right-hand side follows its rows to another split") {
  const auto [A, b] = read("%%AMGX rhs\n4 4 7\n1 1 1\n1 2 1\n1 3 1\n1 4 1\n2 2 1\n3 3 1\n4 4 1\n5\n6\n7\n8\n",
                           new_context("-mat_partitioning_type nonzeros"));
  CHECK(b.value().layout() == A.row_layout());
  CHECK(gather(b.value()) == Values{5, 6, 7, 8});
}

TEST_CASE("A vector may be a plain column of numbers, or a system's right-hand side") {
  for (const std::string& text :
       {std::string("1\n-2.5\n3e0"), std::string("\xEF\xBB\xBF# b\r\n+1\r\n\r\n\t-2.5D0\r\n3\r\n"),
        banner + "%%AMGX rhs\n3 3 1\n1 1 9\n1\n-2.5\n3\n"}) {
    CHECK(read_column(text) == Values{1, -2.5, 3});
  }
  const auto complaint = [](const std::string& text) { return error_of([&] { read_column(text); }); };
  check_mentions(complaint("1\n2\n"), {"b.txt:2", "has 2 entries", "3 are needed"});
  check_mentions(complaint("3\n1\n2\n3\n"), {"b.txt:4", "has 4 entries"});
  check_mentions(complaint("1\n2,5\n3\n"), {"b.txt:2", "comma"});
  check_mentions(complaint("1 5\n2 5\n3 5\n"), {"b.txt:1", "banner", "has 2"});
  check_mentions(complaint(std::string("\xFF\xFE"
                                       "1\0\n\0",
                                       6)),
                 {"b.txt:1", "UTF-16"});
}

TEST_CASE("Several vectors are the columns of a file") {
  const SharedFolder folder;
  const std::string path = folder.path(GENERATE("B.mtx", "B.petsc"));
  std::vector<Vector> columns;
  for (const unsigned seed : {1, 2, 3}) columns.push_back(distribute(random_values(7, seed), lopsided(7)));
  krait::write_vectors(columns, path);
  const std::vector<Vector> again = krait::read_vectors<double>({context(), 7}, path);
  REQUIRE(again.size() == 3);
  for (int j = 0; j < 3; ++j) CHECK(gather(again[j]) == gather(columns[j]));
}
