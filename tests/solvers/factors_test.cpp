// Relaxation, incomplete and complete factors, and Schwarz's methods, each against its definition.
#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/dense.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

namespace {

constexpr double rounding = 1e-12;

// Each rank's diagonal block.
Sparse local_blocks(Sparse A) {
  const krait::Layout layout(context(), A.rows);
  std::erase_if(A.entries,
                [&](const auto& entry) { return layout.owner(entry.first.first) != layout.owner(entry.first.second); });
  return A;
}

Dense on_pattern(const Dense& M, const Sparse& A) {
  return part_of(dense(M), [&](Index i, Index j) { return A.entries.contains({i, j}); });
}

// With triangles in its graph, so that elimination changes entries off the diagonal.
Sparse triangulated(Index n, double wind) {
  Sparse A = grid(n, wind);
  for (Index i = n + 1; i < A.rows; ++i) A(i, i - n - 1) = A(i - n - 1, i) = -0.25;
  return A;
}

// Its rows are shifted by one, which empties most of the diagonal, and scaled over 24 orders of magnitude.
Sparse scrambled(const Sparse& A) {
  Sparse B{A.rows, A.columns, {}};
  for (const auto& [place, value] : A.entries) {
    B((place.first + 2) % A.rows, place.second) = value * std::pow(10.0, 6 * (place.first % 5 - 2));
  }
  return B;
}

std::string view_of(const Sparse& A, const std::string& options) {
  return krait::Solver(distribute(A), options).view();
}

}  // namespace

TEST_CASE("An incomplete factorisation agrees with the matrix on its pattern") {
  const std::string options =
      GENERATE("ilu", "mcilu", "icc", "ilu -pc_factor_levels 1", "icc -pc_factor_levels 2", "mcilu -pc_factor_levels 1",
               "ilu -pc_factor_mat_ordering_type rcm", "icc -pc_factor_mat_ordering_type amd");
  CAPTURE(options);
  const Sparse A = triangulated(7, options.starts_with("icc") ? 0 : 2), blocks = local_blocks(A);
  const Dense product = inverse(preconditioner_of(distribute(A), "-pc_type " + options));
  CHECK(difference(on_pattern(product, blocks), whole(blocks)) < rounding);
  if (context().ranks() == 1) CHECK(difference(product, whole(blocks)) > 1e-5);
}

TEST_CASE("With enough fill, the factors are complete") {
  const std::string options =
      GENERATE("ilu -pc_factor_levels 30", "icc -pc_factor_levels 30", "ilut -pc_factor_drop 0");
  CAPTURE(options);
  const Sparse A = triangulated(6, options.starts_with("icc") ? 0 : 2);
  CHECK(difference(preconditioner_of(distribute(A), "-pc_type " + options), inverse(whole(local_blocks(A)))) <
        rounding);
}

TEST_CASE("DILU agrees with the matrix on the diagonal, and with multicolour ILU where the graph has no triangle") {
  const Sparse A = triangulated(6, 2);
  const Sparse on_diagonal = dense(part_of(A, std::equal_to()));
  const Dense product = inverse(preconditioner_of(distribute(A), "-pc_type dilu"));
  CHECK(difference(on_pattern(product, on_diagonal), whole(on_diagonal)) < rounding);
  const Matrix B = distribute(grid(6, 2));
  CHECK(difference(preconditioner_of(B, "-pc_type dilu"), preconditioner_of(B, "-pc_type mcilu")) < rounding);
}

TEST_CASE("SOR's sweeps are the textbook's") {
  const Sparse A = triangulated(5, 2), blocks = local_blocks(A);
  const Matrix matrix = distribute(A);
  const double omega = GENERATE(1.0, 1.4);
  const Dense D = (1 / omega) * part_of(blocks, std::equal_to());
  const Dense forward = inverse(D + part_of(blocks, std::greater())),
              backward = inverse(D + part_of(blocks, std::less()));
  const Dense symmetric = (2 - omega) * (backward * D * forward);
  const auto sor = [&](const char* more) {
    return preconditioner_of(matrix, fmt::format("-pc_type sor -pc_sor_omega {} {}", omega, more));
  };
  CHECK(difference(sor(""), symmetric) < rounding);
  CHECK(difference(sor("-pc_sor_forward"), forward) < rounding);
  CHECK(difference(sor("-pc_sor_local_backward"), backward) < rounding);
  CHECK(difference(sor("-pc_sor_its 2"), 2 * symmetric + -1 * (symmetric * whole(A) * symmetric)) < rounding);

  // In any order, the two sweeps between them hold each entry once.
  const Dense both =
      inverse(sor("-pc_sor_multicolor -pc_sor_forward")) + inverse(sor("-pc_sor_multicolor -pc_sor_backward"));
  CHECK(difference(both, 2 * D + part_of(blocks, std::not_equal_to())) < rounding);
}

TEST_CASE("Point-block Jacobi inverts each node's block, with pivoting") {
  const int size = GENERATE(1, 2, 3, 9);
  Sparse A = triangulated(6, 2);
  if (size > 1) A(0, 0) = 0;
  const krait::Layout layout(context(), A.rows, size);
  const Dense blocks = part_of(A, [&](Index i, Index j) { return i / size == j / size; });
  CHECK(difference(preconditioner_of(distribute(A, layout, layout), "-pc_type pbjacobi"), inverse(blocks)) < rounding);
}

TEST_CASE("The direct solvers invert the whole matrix, on any layout") {
  const krait::Layout layout = lopsided(25);
  for (const auto& [A, type] : {std::pair{triangulated(5, 2), "lu"}, {triangulated(5, 0), "cholesky"}}) {
    for (const char* ordering : {"amd", "rcm", "natural"}) {
      const std::string options = fmt::format("-pc_type {} -pc_factor_mat_ordering_type {}", type, ordering);
      CAPTURE(options);
      CHECK(difference(preconditioner_of(distribute(A, layout, layout), options), inverse(whole(A))) < rounding);
    }
  }
}

TEST_CASE("Scaling and matching undo a scrambled matrix", "[hard]") {
  const Sparse A = scrambled(triangulated(6, 2));
  const Values x = random_values(A.rows), b = times(A, x);
  CHECK(distance(solve(A, b, "-ksp_type preonly -pc_type lu").x, x) < 1e-12);
  if (context().ranks() > 1) return;
  CHECK(distance(solve(A, b, "-ksp_type preonly -pc_type ilut").x, x) < 1e-8);
  CHECK(solve(A, b, "-ksp_type gmres -pc_type ilu").result.reason() == Reason::diverged_pc_failed);
}

TEST_CASE("Threshold ILU keeps within its fill") {
  const Sparse A = grid(30, 2);
  const auto fill = [&](const std::string& options) {
    const std::string view = view_of(A, "-pc_type ilut " + options);
    return std::stod(view.substr(view.find(" entries, ") + 10));
  };
  CHECK(fill("") > 2);
  CHECK(fill("-pc_factor_max_fill 1.5") <= 1.5);
  CHECK(solve(A, random_values(A.rows), "-pc_type ilut -pc_factor_max_fill 1.5").result.converged());
}

TEST_CASE("ILU adds the diagonal entries that the pattern lacks", "[hard]") {
  const std::string type = GENERATE("ilu", "ilu -pc_factor_levels 1", "ilut", "lu", "asm -sub_pc_type ilu");
  CAPTURE(type);
  const krait::Layout layout = krait::Layout::from_local_size(context(), is_last_rank() ? 3 : 0);
  const Matrix A = distribute(dense({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}), layout, layout);
  Vector x(layout);
  CHECK(krait::Solver(A, "-ksp_type preonly -pc_type " + type).solve(distribute({3, 3, 2}, layout), x).converged());
  CHECK(distance(gather(x), {1, 1, 1}) < 1e-14);
}

TEST_CASE("A zero pivot is reported with its row, on every rank", "[hard]") {
  const std::string type = GENERATE(
      "ilu", "mcilu", "dilu", "sor", "sor -pc_sor_multicolor", "ilu -pc_factor_mat_ordering_type rcm", "lu", "cholesky",
      "bjacobi -pc_bjacobi_blocks 4", "asm -pc_asm_blocks 4", "fieldsplit -fieldsplit_pc_type ilu");
  CAPTURE(type);
  Sparse A = tridiagonal(12);
  A(9, 9) = A(9, 8) = A(8, 9) = A(9, 10) = A(10, 9) = 0;
  const Solved solved = solve(A, Values(12, 1), "-ksp_type gmres -pc_type " + type);
  CHECK(solved.result.reason() == Reason::diverged_pc_failed);
  CHECK(solved.x == Values(12));
  CHECK(solved.result.relative_residual() == 1);
  check_mentions(solved.result.explanation(), {"row 9"});
}

TEST_CASE("A shift mends a pivot that elimination cancels", "[hard]") {
  const krait::Layout layout = krait::Layout::from_local_size(context(), is_last_rank() ? 3 : 0);
  Matrix A = distribute(dense({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), layout, layout);
  Vector x(layout);
  const auto run = [&](const std::string& options) {
    return krait::Solver(A, "-ksp_type gmres -ksp_pc_side right " + options).solve(distribute({2, 3, 2}, layout), x);
  };
  for (const double scale : {1.0, 1e-40}) {
    A.scale(scale);
    check_mentions(run("-pc_type ilu").explanation(), {"zero pivot in row 1", "-pc_factor_shift_type nonzero"});
    CHECK(run("-pc_type ilu -pc_factor_shift_type nonzero").true_residual_met());
    CHECK(run("-pc_type icc").true_residual_met());
  }
  check_mentions(error_of([&] { krait::Preconditioner(A, "-pc_type ilu").type(); }), {"zero pivot in row 1"});
}

TEST_CASE("A solver recovers when new values mend its preconditioner") {
  Matrix A = distribute(diagonal({1, 2, 3, 4}));
  krait::Solver solver(A, GENERATE("-pc_type ilu", "-pc_type lu", "-pc_type bjacobi"));
  Vector x = A.right_vector();
  for (const double shift : {0.0, -3.0, 5.0}) {
    A.shift(shift);
    CHECK(solver.solve(distribute(Values(4, 1), x.layout()), x).converged() == (shift >= 0));
  }
}

TEST_CASE("New values give the factors that a new preconditioner would") {
  const std::string type =
      GENERATE("ilu", "ilu -pc_factor_levels 1", "icc", "mcilu", "dilu", "sor -pc_sor_its 2", "ilut", "lu", "cholesky",
               "pbjacobi", "bjacobi -pc_bjacobi_blocks 5", "asm -pc_asm_blocks 5");
  CAPTURE(type);
  Sparse now = triangulated(4, 0);
  Matrix A = distribute(now);
  const krait::Preconditioner M(A, "-pc_type " + type);
  for (Index i = 0; i < now.rows; ++i) now(i, i) += double(i);
  A.set_values(own_rows(now, A.row_layout()).values);
  CHECK(difference(to_dense(M), preconditioner_of(distribute(now), "-pc_type " + type)) < rounding);
}

TEST_CASE("Schwarz's methods sum the inverses of their subdomains") {
  constexpr Index n = 18, blocks = 6, size = n / blocks;
  const Sparse A = tridiagonal(n, -1, 3, -1.5);
  const Index overlap = GENERATE(0, 1, 4);
  for (const std::string type : {"restrict", "basic", "interpolate", "none"}) {
    CAPTURE(type, overlap);
    Dense expected(n, Values(n));
    for (Index own = 0; own < n; own += size) {
      const Index first = std::max<Index>(own - overlap, 0), end = std::min(own + size + overlap, n);
      const Dense local = inverse(whole(tridiagonal(end - first, -1, 3, -1.5)));
      for (Index i = first; i < end; ++i) {
        for (Index j = first; j < end; ++j) {
          const bool adds = type == "basic" || type == "interpolate" || i / size * size == own;
          const bool reads = type == "basic" || type == "restrict" || j / size * size == own;
          if (adds && reads) expected[i][j] += local[i - first][j - first];
        }
      }
    }
    const std::string options =
        fmt::format("-pc_type asm -pc_asm_blocks {} -pc_asm_overlap {} -pc_asm_type {}", blocks, overlap, type);
    CHECK(difference(preconditioner_of(distribute(A), options), expected) < rounding);
    if (overlap > 0) continue;
    CHECK(difference(preconditioner_of(distribute(A), "-pc_type bjacobi -pc_bjacobi_blocks 6 -sub_pc_type lu"),
                     expected) < rounding);
  }
}

TEST_CASE("The view says what runs on the host, and what is factored") {
  for (const char* type : {"lu", "cholesky", "ilut", "ilu -pc_factor_levels 1"}) {
    check_mentions(view_of(grid(4), fmt::format("-pc_type {}", type)), {"on the host"});
  }
  if (context().ranks() == 1) return;
  check_mentions(view_of(grid(4), "-pc_type ilu"), {"each rank's diagonal block"});
  check_mentions(view_of(grid(4), "-pc_type lu"), {"gathers"});
}

TEST_CASE("A factorisation that cannot suit the matrix says why") {
  const auto failure = [](const Sparse& A, const std::string& options) {
    return error_of([&] { krait::Preconditioner(distribute(A), options).type(); });
  };
  check_mentions(failure(grid(4, 1), "-pc_type icc"), {"symmetric", "ilu"});
  check_mentions(failure(grid(4, 1), "-pc_type cholesky"), {"symmetric", "lu"});
  check_mentions(failure(grid(9), "-pc_type lu -pc_factor_max_entries 400"), {"400", "-pc_factor_max_entries"});
  check_mentions(failure(grid(4), "-pc_type sor -pc_sor_omega 0"), {"-pc_sor_omega"});
  check_mentions(failure(diagonal({1, 0, 1}), "-pc_type lu"), {"singular", "row 1"});
}
