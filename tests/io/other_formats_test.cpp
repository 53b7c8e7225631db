#include "support/catch.hpp"
#include "support/shared_folder.hpp"

using namespace test;
using namespace std::string_literals;

namespace {

Values vector_in(const std::string& content) {
  const SharedFolder folder;
  return gather(krait::read_vector<double>({context(), 2}, folder.write("given", content)));
}

}  // namespace

TEST_CASE("NumPy's, MATLAB's and hypre's files are named, with the way to convert them") {
  const auto refusal = [](const std::string& content) { return error_of([&] { vector_in(content); }); };
  check_mentions(refusal("\x93NUMPY\1\0v\0{'descr': '<f8'"s), {"given", "NumPy", "mmwrite"});
  check_mentions(refusal("MATLAB 5.0 MAT-file, Platform: posix"), {"given", "MATLAB", "loadmat"});
  check_mentions(refusal("0 1 0 1\n0 0 4.00000000000000e+00\n"), {"given", "hypre", "%%MatrixMarket"});
  check_mentions(refusal("0 1\n0 4.00000000000000e+00\n"), {"given", "hypre", "column of values"});
}

TEST_CASE("Comments do not make a file pass for another format") {
  CHECK(vector_in("% MATLAB 5.0 MAT-file\n% 1 2 3\n%ua 2 2 2\n1\n2\n") == Values{1, 2});
  CHECK(vector_in(std::string(256, '%') + "mustard\n1\n2\n") == Values{1, 2});
}
