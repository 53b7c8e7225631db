// A factorisation and its solve, and the next factorisation on the same pattern. The options name the method.
#include "bench.hpp"
#include "print.hpp"

namespace bench {
namespace {

template <class T>
void print_row(const krait::Context& context, const std::string& path) {
  auto [A, b] = krait::read_system<T>(context, path);
  krait::Vector<T> x = A.right_vector();
  krait::Solver<T> solver(A, "-ksp_error_if_not_converged");
  const double first = seconds_of(context, [&] { solver.set_up(); });
  const double solve = seconds_of(context, [&, &rhs = b.value()] { (void)solver.solve(rhs, x); });
  A.scale(1.25);
  const double again = seconds_of(context, [&] { solver.set_up(); });
  print("| {} | {} | {} | {} |\n", path, milliseconds(first), milliseconds(solve), milliseconds(again));
}

}  // namespace

void direct_table(const krait::Context& context, const std::vector<std::string>& paths) {
  print("\n| File | Set-up, ms | Solve, ms | Set-up again, ms |\n|---|---|---|---|\n");
  using Wave = std::conditional_t<krait::has_scalar<std::complex<double>>, std::complex<double>, double>;
  for (const std::string& path : paths)
    (krait::file_contents(context, path).is_complex ? print_row<Wave> : print_row<double>)(context, path);
}

}  // namespace bench
