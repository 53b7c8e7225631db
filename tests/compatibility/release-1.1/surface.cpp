// What release 1.1 added to the C++ interface. Each rank owns a triangle of its own: three edges and three nodes.
#include <atomic>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <krait/krait.hpp>
#include <krait/output.hpp>
#include <string>
#include <vector>

#define CHECK(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(1)))

using namespace krait;

namespace {

template <class T>
CsrMatrix<T> triangle(const Layout& layout, const std::vector<T>& block) {
  CsrMatrix<T> A(layout);
  const std::vector<int> offsets{0, 1}, columns{layout.context().rank()};
  A.set_bsr(BsrArrays<T>{.offsets = offsets,
                         .columns = columns,
                         .values = block,
                         .space = MemorySpace::host,
                         .index_base = 0,
                         .order = BlockOrder::row_major});
  return A;
}

template <class T>
bool is_ones(const Vector<T>& x) {
  Vector<T> error(x.layout());
  error.fill(1);
  error.aypx(-1, x);
  return error.norm(VectorNorm::infinity) < 1e-3;
}

template <class T>
void check_solves(const CsrMatrix<T>& A, const std::string& options, const std::string& in_view) {
  Vector<T> b = A.left_vector(), x = A.right_vector();
  x.fill(1);
  A.apply(x, b);
  Solver<T> solver(A, options);
  const Result result = solver.solve(b, x);
  CHECK(result.converged() && result.scaled_residual() < 1e-4 && is_ones(x));
  CHECK(solver.view().find(in_view) != std::string::npos);
}

template <class T>
void use_hints(const Layout& layout) {
  const Index first = layout.first();
  const CsrMatrix<T> plain = triangle<T>(layout, {2, 1, -1, 1, 2, -1, -1, -1, 2});
  CsrMatrix<T> A = plain.clone(), G(layout);
  for (const Index edge : {0, 1, 2}) G.set({first + edge}, {first + edge % 2, first + (edge > 0 ? 2 : 1)}, {-1, 1});
  G.assemble();
  A.set_discrete_gradient(G, Vector<T>(Layout::from_local_size(layout.context(), 6), std::vector<T>{0, 0, 1, 0, 0, 1}));
  check_solves(A, "", "ams");

  A = plain.clone();
  const std::vector<Index> u{first, first + 1}, p{first + 2};
  A.set_fields({{"u", u}, {"p", p}});
  A.set_field_matrix("p", A.submatrix(p, p));
  A.set_field_near_null_space("u", NullSpace<T>::constant(A.submatrix(u, u, 2).row_layout()));
  check_solves(A, "-pc_type fieldsplit -pc_fieldsplit_type schur -pc_fieldsplit_schur_precondition user", "fieldsplit");

  A = plain.clone();
  const CsrMatrix<T> P = A.submatrix({first, first + 1, first + 2}, p);
  A.set_prolongations({P});
  A.set_prolongations({P}, {P.transpose()});
  check_solves(A, "-pc_type mg", "mg");
}

template <class T>
void use_transposes(const Layout& layout) {
  const CsrMatrix<T> A = triangle<T>(layout, {4, 1, 0, 2, 5, 1, 0, 3, 6});
  Vector<T> b(layout, std::vector<T>{6, 9, 7}), x(layout);
  Solver<T> solver(A);
  const std::atomic<bool> flag = false;
  solver.set_interrupt(&flag);
  CHECK(solver.solve_transpose(b, x).converged() && is_ones(x));
  CHECK(solver.solve_adjoint(b, x).converged() && is_ones(x));
  solver.set_interrupt(nullptr);

  Preconditioner<T> M(A, "-pc_type lu");
  M.set_up();
  x.fill(0);
  M.apply_transpose(b, x);
  CHECK(is_ones(x) && !M.view().empty());
}

template <class T>
void use_constant_arrays(const Layout& layout) {
  const std::vector<Index> offsets{0, 1}, columns{layout.first()};
  const std::vector<T> values{2};
  const auto A = CsrMatrix<T>::borrow_constant(layout, layout, {offsets, columns, values});
  Vector<T> b(layout, values), x(layout);
  CHECK(Solver<T>(A).solve(b, x).converged() && is_ones(x));
}

template <class T>
void use_split_arrays(const Layout& layout) {
  const std::vector<Index> offsets{0, 1}, columns{0}, ghosts{(layout.first() + 1) % layout.size()};
  const std::vector<T> one{1}, two{2};
  CsrMatrix<T> A(layout);
  A.set_split_csr(SplitCsrArrays<T>{
      .diagonal = {offsets, columns, one}, .off_diagonal = {offsets, columns, two}, .ghosts = ghosts});
  A.set_split_values(two, one, MemorySpace::host);
  Vector<T> b(layout, std::vector<T>{3}), x(layout);
  CHECK(Solver<T>(A).solve(b, x).converged() && is_ones(x));
}

template <class T>
void use_scalar(const Context& context) {
  if constexpr (has_scalar<T>) {
    use_hints<T>(Layout::from_local_size(context, 3, 3));
    use_transposes<T>(Layout::from_local_size(context, 3, 3));
    use_constant_arrays<T>(Layout::from_local_size(context, 1));
    use_split_arrays<T>(Layout::from_local_size(context, 1));
  }
}

}  // namespace

int main() {
  const Context context("-device_group_size 2");
  use_scalar<float>(context), use_scalar<double>(context);
  use_scalar<std::complex<float>>(context), use_scalar<std::complex<double>>(context);
  CHECK(context.options().files().empty() && BlockOrder::column_major != BlockOrder::row_major);

  std::string printed;
  const Output output = [&](Stream stream, std::string_view text) { printed += stream == Stream::error ? "" : text; };
  set_output(output);
  check_solves(gallery<double>(context, "tet_diffusion:2").matrix, "-ksp_converged_reason -ksp_rtol 1e-8", "KSP");
  set_output({});
  CHECK(printed.empty() == (context.rank() > 0) && Stream::output != Stream::error);
}
