// What release 1.1 added to the C interface. Each rank owns a triangle of its own: three edges and three nodes.
#include <krait/krait.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, krait_message()), exit(1)))
#define OK(call) CHECK((call) == KRAIT_SUCCESS)
#define ALL(array) KRAIT_HOST_ARRAY(array, sizeof(array) / sizeof *(array))

static void check_solves(const krait_matrix* A, const char* options) {
  krait_status (*const solves[])(krait_solver*, krait_array, krait_array) = {
      krait_solver_solve, krait_solver_solve_transpose, krait_solver_solve_adjoint};
  krait_solver* solver = NULL;
  OK(krait_solver_create(A, options, NULL, &solver));
  for (int k = 0; k < 3; ++k) {
    double b[] = {2, 2, 0}, x[3] = {0};
    OK(solves[k](solver, ALL(b), ALL(x)));
    CHECK(fabs(x[0] - 1) + fabs(x[2] - 1) < 1e-3 && krait_solver_result(solver, 0)->scaled_residual < 1e-4);
  }
  krait_solver_destroy(solver);
}

int main(int argc, char** argv) {
  krait_context* context = NULL;
  krait_matrix *A = NULL, *G = NULL, *S = NULL, *P = NULL;
  OK(krait_context_create(argc, argv, NULL, &context));
  const int rank = krait_context_rank(context), first = 3 * rank, offsets[] = {0, 1}, block_column[] = {rank};
  const double block[] = {2, 1, -1, 1, 2, -1, -1, -1, 2}, signs[] = {-1, 1, -1, 1, -1, 1},
               corners[] = {0, 0, 1, 0, 0, 1};
  const krait_block_order order = KRAIT_ROW_MAJOR;
  OK(krait_matrix_create(context, KRAIT_DOUBLE, 3, 3, 3, 0, &A));
  OK(krait_matrix_set_bsr(A, ALL(offsets), ALL(block_column), ALL(block), order));
  OK(krait_matrix_set_bsr(A, ALL(offsets), ALL(block_column), ALL(block), KRAIT_COLUMN_MAJOR));

  const int starts[] = {0, 2, 4, 6}, ends[] = {first, first + 1, first + 1, first + 2, first, first + 2};
  OK(krait_matrix_create(context, KRAIT_DOUBLE, 3, 3, 1, 0, &G));
  OK(krait_matrix_set_csr(G, ALL(starts), ALL(ends), ALL(signs)));
  OK(krait_matrix_set_discrete_gradient(A, G, ALL(corners)));
  check_solves(A, "-pc_type ams");

  const int u[] = {first, first + 1}, p[] = {first + 2}, own[] = {first, first + 1, first + 2};
  const krait_field fields[] = {{"u", ALL(u), 1}, {"p", ALL(p), 1}};
  const krait_array mode = KRAIT_HOST_ARRAY(signs, 2);
  OK(krait_matrix_submatrix(A, ALL(p), ALL(p), 1, &S));
  OK(krait_matrix_set_fields(A, 2, fields));
  OK(krait_matrix_set_field_matrix(A, "p", S));
  OK(krait_matrix_set_field_near_null_space(A, "u", 1, &mode));
  check_solves(A, "-pc_type fieldsplit -pc_fieldsplit_type schur");

  OK(krait_matrix_submatrix(A, ALL(own), ALL(p), 1, &P));
  OK(krait_matrix_set_prolongations(A, 1, &P, NULL));
  check_solves(A, "-pc_type mg");

  krait_matrix_destroy(P), krait_matrix_destroy(S), krait_matrix_destroy(G), krait_matrix_destroy(A);
  krait_context_destroy(context);
  return 0;
}
