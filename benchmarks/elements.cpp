// Assembly on the host, element by element. petsc_steps.cpp does the same.
#include "bench.hpp"
#include "gallery/model_problems.hpp"
#include "print.hpp"

namespace bench {

void element_table(const krait::Context& context) {
  constexpr int n = 40;
  const Matrix expected = krait::gallery<double>(context, "elasticity:" + std::to_string(n)).matrix;
  const krait::Layout& layout = expected.row_layout();
  Matrix A(layout);
  const auto assemble = [&] {
    krait::detail::for_elastic_elements(n, layout.first(), layout.first() + layout.local_size(),
                                        [&](auto unknowns, auto stiffness) { A.add(unknowns, unknowns, stiffness); });
    A.assemble();
  };
  std::vector<double> first(5), again(5);
  for (double& seconds : first) {
    A = Matrix(layout);
    seconds = seconds_of(context, assemble);
  }
  for (double& seconds : again) seconds = seconds_of(context, [&] { A.zero(), assemble(); });
  require_same_product("assembly by elements", A, expected);
  print(
      "\n| Problem | Assembly | Time |\n|---|---|---|\n| elasticity:{0} | first | {1} |\n| elasticity:{0} | again | "
      "{2} |\n",
      n, microseconds(median(first)), microseconds(median(again)));
}

}  // namespace bench
