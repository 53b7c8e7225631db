// -u'' + c u = f on the unit interval, with u = 0 at its ends, for two values of c. Each rank assembles its own rows.
//
//   mpirun -n 4 krait-example-poisson-c -ksp_monitor
#include <krait/krait.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { n = 1000 };  // Inner grid points.

static int rank = 0;

// Every rank gets the same status, so one of them prints.
static void check(krait_status status) {
  if (status == KRAIT_SUCCESS) return;
  if (rank == 0) fprintf(stderr, "%s\n", krait_message());
  exit(1);
}

int main(int argc, char** argv) {
  krait_context* context;
  check(krait_context_create(argc, argv, NULL, &context));
  rank = krait_context_rank(context);
  int64_t first, rows;
  check(krait_context_split(context, n, 1, &first, &rows));

  // The pattern, once. A negative index is ignored, which takes care of the ends.
  static int row_of[3 * n], column_of[3 * n];
  for (int k = 0; k < 3 * rows; ++k) {
    row_of[k] = (int)first + k / 3;
    column_of[k] = row_of[k] + k % 3 - 1;
    if (column_of[k] == n) column_of[k] = -1;
  }
  krait_matrix* A;
  krait_solver* solver;
  check(krait_matrix_create(context, KRAIT_DOUBLE, rows, rows, 1, 0, &A));
  check(krait_matrix_set_coo_pattern(A, KRAIT_HOST_ARRAY(row_of, 3 * rows), KRAIT_HOST_ARRAY(column_of, 3 * rows)));
  check(krait_solver_create(A, "-ksp_rtol 1e-9", NULL, &solver));

  static double values[3 * n], f[n], u[n], exact[n];
  const double h = 1.0 / (n + 1);
  double error = 0;
  for (int c = 0; c <= 100; c += 100) {
    for (int i = 0; i < rows; ++i) {
      const double x = (double)(first + i + 1) * h;
      exact[i] = x * (1 - x);  // The stencil is exact for it, so the only error is the solver's.
      f[i] = 2 + c * exact[i];
      values[3 * i] = values[3 * i + 2] = -1 / (h * h);
      values[3 * i + 1] = 2 / (h * h) + c;
    }
    check(krait_matrix_set_values(A, KRAIT_HOST_ARRAY(values, 3 * rows)));
    check(krait_solver_solve(solver, KRAIT_HOST_ARRAY(f, rows), KRAIT_HOST_ARRAY(u, rows)));
    const krait_result* result = krait_solver_result(solver, 0);
    if (rank == 0) printf("c = %d: %d iterations\n", c, result->iterations);
    for (int i = 0; i < rows; ++i) error = fmax(error, fabs(u[i] - exact[i]));
  }
  if (rank == 0) printf("largest error on rank 0: %g\n", error);

  krait_solver_destroy(solver);
  krait_matrix_destroy(A);
  krait_context_destroy(context);
  return 0;
}
