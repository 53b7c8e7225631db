#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;

TEST_CASE("Public Matrix Market files read as their index says", "[reference]") {
  int files = 0;
  for (auto& row : reference_table("formats/index.tsv")) {
    if (row["file"].find(".mtx") == std::string::npos || row["shows"].find("complex") != std::string::npos) continue;
    CAPTURE(row["file"]);
    ++files;
    const Matrix A = krait::read_matrix<double>(context(), reference_path("formats/" + row["file"]));
    CHECK(A.rows() == std::stol(row["rows"]));
    CHECK(A.columns() == std::stol(row["cols"]));
    CHECK(A.nonzeros() == std::stol(row["stored_after_expansion"]));
    CHECK(near(A.norm(), std::stod(row["frobenius"])));
    Vector ones = A.right_vector(), sums = A.left_vector();
    ones.fill(1);
    A.apply(ones, sums);
    CHECK(std::abs(sums.sum() - std::stod(row["sum_real"])) <= 1e-13 * A.norm());
  }
  CHECK(files > 40);
}

TEST_CASE("Real matrices have the size and symmetry of their index", "[reference]") {
  int files = 0;
  for (auto& row : reference_table("matrices/index.tsv")) {
    if (row["field"] == "complex") continue;
    CAPTURE(row["name"]);
    ++files;
    const Matrix A = krait::read_matrix<double>(context(), reference_path("matrices/" + row["name"] + ".mtx.gz"));
    const krait::MatrixProperties properties = A.properties();
    CHECK(A.rows() == std::stol(row["rows"]));
    CHECK(A.nonzeros() == std::stol(row["nnz"]));
    CHECK(properties.symmetric == (row["class"] != "nonsymmetric"));
    CHECK(properties.zero_diagonals == std::stol(row["zero_or_missing_diagonals"]));
  }
  CHECK(files > 30);
}
