// The CPU twin of heat.cu.
#include "heat.hpp"

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv);
  std::vector<double> values;
  conduct_heat(context, [&](krait::CsrMatrix<double>& A, krait::Index points, double rate) {
    values.resize(points * entries_per_point);
    for (krait::Index k = 0; k < std::ssize(values); ++k) values[k] = k % entries_per_point == 0 ? 1 + 4 * rate : -rate;
    A.set_values(values);
  });
} catch (const krait::Error& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
