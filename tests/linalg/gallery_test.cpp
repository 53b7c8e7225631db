#include "gallery/model_problems.hpp"
#include "support/catch.hpp"
#include "support/dense.hpp"
#include "support/systems.hpp"

using namespace test;

TEST_CASE("The gallery's problems have their checksums") {
  struct Checksum {
    const char* problem;
    Index rows, nonzeros;
    double frobenius, product, rhs;  // The product is with stream 9.
  };
  const Checksum expected = GENERATE(values<Checksum>({
      {"poisson:16", 4096, 27136, 4.129116128e+02, 1.214216286e+02, 3.706061622e+01},
      {"jumps:16", 4096, 27136, 1.676784902e+03, 4.889777689e+02, 3.706061622e+01},
      {"jumps:32", 32768, 223232, 2.570028401e+04, 7.496769553e+03, 1.043449623e+02},
      {"anisotropic:16", 4096, 27136, 1.553826526e+04, 4.629700569e+03, 3.706061622e+01},
      {"irregular:32", 32768, 526566, 1.903549560e+03, 5.541026260e+02, 1.043449623e+02},
      {"convection:16", 4096, 27136, 7.009475925e+02, 2.044971833e+02, 3.706061622e+01},
      {"elasticity:8", 1536, 95832, 6.664989058e+01, 1.996820876e+01, 2.260331400e+01},
  }));
  CAPTURE(expected.problem);
  const auto [A, b] = krait::gallery<double>(context(), expected.problem);
  Values x(A.columns());
  for (Index i = 0; i < A.columns(); ++i) x[i] = krait::detail::uniform(9, i);
  Vector y = A.left_vector();
  A.apply(distribute(x, A.column_layout()), y);
  CHECK(A.rows() == expected.rows);
  CHECK(A.nonzeros() == expected.nonzeros);
  CHECK(near(A.norm(), expected.frobenius, 1e-9));
  CHECK(near(y.norm(), expected.product, 1e-9));
  CHECK(near(b.norm(), expected.rhs, 1e-9));
  CHECK(A.properties().symmetric == !std::string_view(expected.problem).starts_with("convection"));
}

TEST_CASE("The gallery keeps a node's unknowns on one rank") {
  CHECK(krait::gallery<double>(context(), "elasticity:5").rhs.layout().local_size() % 3 == 0);
  CHECK(to_dense(krait::gallery<double>(context(), "poisson:1").matrix) == std::vector<Values>{{6}});
}

TEST_CASE("A bad gallery problem is refused") {
  const auto complaint = [](const char* problem) {
    return error_of([&] { krait::gallery<double>(context(), problem); });
  };
  check_mentions(complaint("poison:8"), {"nearest is 'poisson'"});
  check_mentions(complaint("poisson"), {"size", "poisson:32"});
  check_mentions(complaint("poisson:0"), {"size"});
  check_mentions(complaint("poisson:8x"), {"size"});
  check_mentions(complaint("irregular:20"), {"multiple of 16"});
  check_mentions(complaint("poisson:100000"), {"limit"});
}
