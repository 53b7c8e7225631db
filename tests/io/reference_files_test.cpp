#include <complex>

#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;

namespace {

// Calls check(matrix) with the file read as its banner says. Returns false if this build lacks that type.
template <class Check, class Complex = std::complex<double>>
bool with_matrix(const std::string& name, const Check& check) {
  const std::string path = reference_path(name);
  if (!krait::file_contents(context(), path).is_complex) {
    check(krait::read_matrix<double>(context(), path));
  } else if constexpr (krait::has_scalar<Complex>) {
    check(krait::read_matrix<Complex>(context(), path));
  } else {
    return false;
  }
  return true;
}

}  // namespace

TEST_CASE("Public Matrix Market files read as their index says", "[reference]") {
  int files = 0;
  for (auto& row : reference_table("formats/index.tsv")) {
    if (row["file"].find(".mtx") == std::string::npos) continue;
    CAPTURE(row["file"]);
    files += with_matrix("formats/" + row["file"], [&](const auto& A) {
      CHECK(A.rows() == std::stol(row["rows"]));
      CHECK(A.columns() == std::stol(row["cols"]));
      CHECK(A.nonzeros() == std::stol(row["stored_after_expansion"]));
      CHECK(near(A.norm(), std::stod(row["frobenius"])));
      auto ones = A.right_vector(), sums = A.left_vector();
      ones.fill(1);
      A.apply(ones, sums);
      CHECK(std::abs(sums.sum() - std::complex(std::stod(row["sum_real"]), std::stod(row["sum_imag"]))) <=
            1e-13 * A.norm());
    });
  }
  CHECK(files > 40);
}

TEST_CASE("Application matrices have the size and symmetry of their index", "[reference]") {
  int files = 0;
  for (auto& row : reference_table("matrices/index.tsv")) {
    CAPTURE(row["name"]);
    files += with_matrix("matrices/" + row["name"] + ".mtx.gz", [&](const auto& A) {
      const krait::MatrixProperties properties = A.properties();
      CHECK(A.rows() == std::stol(row["rows"]));
      CHECK(A.nonzeros() == std::stol(row["nnz"]));
      CHECK(properties.hermitian ==
            (row["class"] == "complex" ? row["symmetry"] == "hermitian" : row["class"] != "nonsymmetric"));
      CHECK(properties.zero_diagonals == std::stol(row["zero_or_missing_diagonals"]));
    });
  }
  CHECK(files > 30);
}

TEST_CASE("The complex application matrices are solved with no method named", "[reference]") {
  const std::string name = GENERATE("young1c", "mhd1280b");
  CAPTURE(name);
  with_matrix("matrices/" + name + ".mtx.gz", [](const auto& A) {
    auto x = A.right_vector(), b = A.left_vector(), r = A.left_vector();
    x.fill(1);
    A.apply(x, b);
    CHECK(krait::Solver(A, "-ksp_rtol 1e-8").solve(b, x).converged());
    A.apply(x, r);
    r.axpy(-1, b);
    CHECK(r.norm() <= 1.01e-8 * b.norm());
  });
}
