// All of <krait/krait.h> as release 1.0 offered it. Its argument is a folder to write in.
#include <complex.h>
#include <krait/krait.h>
#include <math.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What compiled programs have built in.
#define AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #type "." #field " has moved")
AT(krait_array, data, 0);
AT(krait_array, size, 8);
AT(krait_array, type, 16);
AT(krait_array, space, 20);
AT(krait_field, name, 0);
AT(krait_field, rows, 8);
AT(krait_field, block_size, 32);
AT(krait_shape, rows, 0);
AT(krait_shape, columns, 8);
AT(krait_shape, first_row, 16);
AT(krait_shape, local_rows, 24);
AT(krait_shape, first_column, 32);
AT(krait_shape, local_columns, 40);
AT(krait_shape, block_size, 48);
AT(krait_shape, index_base, 52);
AT(krait_shape, scalar, 56);
AT(krait_result, converged, 0);
AT(krait_result, true_residual_met, 4);
AT(krait_result, reason, 8);
AT(krait_result, iterations, 12);
AT(krait_result, residual_norm, 16);
AT(krait_result, relative_residual, 24);
AT(krait_result, residual_history, 32);
AT(krait_result, history_size, 40);
AT(krait_result, explanation, 48);
AT(krait_result, options, 56);
_Static_assert(sizeof(krait_array) == 24 && sizeof(krait_field) == 40, "a struct of the caller's has grown");
_Static_assert(KRAIT_SUCCESS == 0 && KRAIT_INVALID_INPUT == 1 && KRAIT_OUT_OF_MEMORY == 2 && KRAIT_NOT_CONVERGED == 3 &&
                   KRAIT_SYSTEM_ERROR == 4,
               "a status has changed");
_Static_assert(KRAIT_INT32 == 1 && KRAIT_INT64 == 2 && KRAIT_FLOAT == 3 && KRAIT_DOUBLE == 4 &&
                   KRAIT_COMPLEX_FLOAT == 5 && KRAIT_COMPLEX_DOUBLE == 6 && KRAIT_HOST == 0 && KRAIT_DEVICE == 1,
               "a type or a space has changed");
_Static_assert(KRAIT_TYPE_OF(0) == KRAIT_INT32 && KRAIT_TYPE_OF(0LL) == KRAIT_INT64, "a type is deduced otherwise");

static int failures = 0;

static void expect(int holds, int line, const char* text) {
  if (holds) return;
  ++failures;
  fprintf(stderr, "line %d: %s; the latest message is: %s\n", line, text, krait_message());
}

#define CHECK(condition) expect(condition, __LINE__, #condition)
#define OK(call) CHECK((call) == KRAIT_SUCCESS)
#define FAILS(status, word, call) CHECK((call) == (status) && strstr(krait_message(), word))
#define REFUSED(word, call) FAILS(KRAIT_INVALID_INPUT, word, call)
#define HOST KRAIT_HOST_ARRAY

// The system is tridiagonal, with (-1, d, -1) in each row, and its solution is 1, 2, ..., n.
enum { n = 12 };
static krait_context* context;
static int is_last_rank;
static int64_t first, rows;
static int offsets[n + 1], columns[3 * n], row_of[3 * n], entries;
static double values[3 * n], b[n], x[n], exact[n];

static void make_system(double diagonal, int base) {
  entries = 0;
  for (int i = 0; i < rows; ++i) {
    const int row = (int)first + i;
    offsets[i] = entries + base;
    exact[i] = row + 1;
    b[i] = x[i] = 0;
    for (int column = row > 0 ? row - 1 : 0; column <= row + 1 && column < n; ++column, ++entries) {
      row_of[entries] = row + base;
      columns[entries] = column + base;
      values[entries] = column == row ? diagonal : -1;
      b[i] += values[entries] * (column + 1);
    }
  }
  offsets[rows] = entries + base;
}

static int is_near(const double* found, const double* wanted, double factor) {
  for (int i = 0; i < rows; ++i) {
    if (!(fabs(found[i] - factor * wanted[i]) < 1e-6)) return 0;
  }
  return 1;
}

static krait_matrix* empty_matrix(int block_size, int base) {
  krait_matrix* A;
  OK(krait_matrix_create(context, KRAIT_DOUBLE, rows, rows, block_size, base, &A));
  return A;
}

static krait_matrix* csr_matrix(int block_size, int base) {
  krait_matrix* A = empty_matrix(block_size, base);
  make_system(4, base);
  OK(krait_matrix_set_csr(A, HOST(offsets, rows + 1), HOST(columns, entries), HOST(values, entries)));
  return A;
}

static krait_solver* solver_for(const krait_matrix* A, const char* options) {
  krait_solver* solver;
  OK(krait_solver_create(A, options, NULL, &solver));
  OK(krait_solver_set_options(solver, "-ksp_rtol 1e-10"));
  return solver;
}

static krait_status solve(krait_solver* solver) { return krait_solver_solve(solver, HOST(b, rows), HOST(x, rows)); }

static int solves(krait_solver* solver) { return solve(solver) == KRAIT_SUCCESS && is_near(x, exact, 1); }

static int solves_once(const krait_matrix* A, const char* options) {
  krait_solver* solver = solver_for(A, options);
  const int has_solved = solves(solver);
  krait_solver_destroy(solver);
  return has_solved;
}

static void contexts(int argc, char** argv) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  is_last_rank = rank == ranks - 1;
  CHECK(krait_context_rank(context) == rank && krait_context_ranks(context) == ranks);
  CHECK((krait_context_device(context) >= 0) == (krait_context_stream(context) != NULL));
  CHECK(strtol(krait_version(), NULL, 10) >= KRAIT_VERSION_MAJOR);
  CHECK(KRAIT_VERSION_MAJOR >= 1 && KRAIT_VERSION_MINOR >= 0 && KRAIT_VERSION_PATCH >= 0);
  OK(krait_context_synchronize(context));
  OK(krait_context_split(context, n, 2, &first, &rows));
  CHECK(rows == n / ranks && first == rank * rows);

  krait_context* alone;
  OK(krait_context_join(MPI_Comm_c2f(MPI_COMM_SELF), argc, argv, "-backend cpu", &alone));
  CHECK(krait_context_ranks(alone) == 1 && krait_context_device(alone) == -1);
  krait_context_destroy(alone);
  REFUSED("backend", krait_context_create(0, NULL, "-backend abacus", &alone));
  CHECK(alone == NULL);
}

static void csr_and_coo(int base) {
  krait_matrix* A = csr_matrix(1, base);
  const krait_shape* shape = krait_matrix_shape(A);
  CHECK(shape->rows == n && shape->columns == n && shape->local_rows == rows && shape->local_columns == rows);
  CHECK(shape->first_row == first + base && shape->first_column == first + base);
  CHECK(shape->block_size == 1 && shape->index_base == base && shape->scalar == KRAIT_DOUBLE);
  OK(krait_matrix_apply(A, HOST(exact, rows), HOST(x, rows)));
  CHECK(is_near(x, b, 1));
  krait_solver* solver = solver_for(A, NULL);
  OK(krait_solver_set_up(solver));
  CHECK(solves(solver));
  make_system(3, base);
  OK(krait_matrix_set_values(A, HOST(values, entries)));
  CHECK(solves(solver));

  int64_t wide_columns[3 * n];
  for (int k = 0; k < entries; ++k) wide_columns[k] = columns[k];
  OK(krait_matrix_set_coo_pattern(A, HOST(row_of, entries), HOST(wide_columns, entries)));
  for (int twice = 0; twice < 2; ++twice) OK(krait_matrix_add_values(A, HOST(values, entries)));
  krait_matrix_destroy(A);
  OK(solve(solver));
  CHECK(is_near(x, exact, 0.5));
  krait_solver_destroy(solver);
}

static void borrowing(int base) {
  krait_matrix* A;
  make_system(4, base);
  OK(krait_matrix_borrow_csr(context, HOST(offsets, rows + 1), HOST(columns, entries), HOST(values, entries), rows, 1,
                             base, &A));
  CHECK(solves_once(A, NULL));
  make_system(5, base);
  OK(krait_matrix_values_changed(A));
  OK(krait_matrix_apply(A, HOST(exact, rows), HOST(x, rows)));
  CHECK(is_near(x, b, 1));
  REFUSED("borrow", krait_matrix_zero(A));
  krait_matrix_destroy(A);
}

static void blocks(int base) {
  krait_matrix* A = empty_matrix(1, base);
  make_system(4, base);
  for (int k = 0; k < entries; ++k) {
    const int places[] = {base - 1, columns[k]};
    const double block[] = {99, values[k]};
    OK(krait_matrix_set_block(A, HOST(&row_of[k], 1), HOST(places, 2), HOST(block, 2)));
  }
  OK(krait_matrix_assemble(A));
  CHECK(solves_once(A, NULL));

  // A fault on one rank comes out on all, and drops all blocks.
  const int beyond = n + base;
  OK(krait_matrix_add_block(A, HOST(row_of, 1), HOST(columns, 1), HOST(values, 1)));
  if (is_last_rank) OK(krait_matrix_add_block(A, HOST(&beyond, 1), HOST(columns, 1), HOST(values, 1)));
  REFUSED(base == 1 ? "13" : "12", krait_matrix_assemble(A));
  OK(krait_matrix_assemble(A));
  CHECK(solves_once(A, NULL));

  OK(krait_matrix_zero(A));
  make_system(6, base);
  for (int k = 0; k < entries; ++k) {
    OK(krait_matrix_add_block(A, HOST(&row_of[k], 1), HOST(&columns[k], 1), HOST(&values[k], 1)));
  }
  OK(krait_matrix_assemble(A));
  const int ends[] = {base, n - 1 + base};
  if (first == 0) b[0] = 99;
  OK(krait_matrix_zero_rows(A, HOST(ends, 1), HOST(exact, rows), HOST(b, rows)));
  if (is_last_rank) b[rows - 1] = 99;
  OK(krait_matrix_zero_rows_and_columns(A, HOST(ends + 1, 1), HOST(exact, rows), HOST(b, rows)));
  CHECK(solves_once(A, NULL));

  const krait_array none = {0};
  OK(krait_matrix_zero_rows(A, HOST(row_of, entries), none, none));
  OK(krait_matrix_apply(A, HOST(exact, rows), HOST(x, rows)));
  CHECK(is_near(x, exact, 1));
  krait_matrix_destroy(A);
}

// Solves 2 z = one, in another scalar type, unless this build lacks it.
static void solve_in(krait_array twos, krait_array ones, krait_array z) {
  int diagonal[n];
  for (int i = 0; i < rows; ++i) diagonal[i] = (int)first + i;
  krait_matrix* A;
  OK(krait_matrix_create(context, twos.type, rows, rows, 1, 0, &A));
  OK(krait_matrix_set_coo_pattern(A, HOST(diagonal, rows), HOST(diagonal, rows)));
  OK(krait_matrix_set_values(A, twos));
  krait_solver* solver;
  OK(krait_solver_create(A, NULL, NULL, &solver));
  OK(krait_solver_solve(solver, ones, z));
  krait_solver_destroy(solver);
  krait_matrix_destroy(A);
}

static int is_built(krait_type scalar) {
  krait_matrix* A;
  const krait_status status = krait_matrix_create(context, scalar, 0, 0, 1, 0, &A);
  CHECK(status == KRAIT_SUCCESS || strstr(krait_message(), "built without"));
  krait_matrix_destroy(A);
  return status == KRAIT_SUCCESS;
}

#define CHECK_SCALAR(T, one)                                     \
  if (is_built(KRAIT_TYPE_OF((T)0))) {                           \
    T twos[n], ones[n], z[n];                                    \
    for (int i = 0; i < n; ++i) twos[i] = 2, ones[i] = (one);    \
    solve_in(HOST(twos, rows), HOST(ones, rows), HOST(z, rows)); \
    CHECK(cabs(z[rows - 1] - (double complex)(one) / 2) < 1e-4); \
  }

static void scalars(void) {
  CHECK_SCALAR(float, 1)
  CHECK_SCALAR(float complex, I)
  CHECK_SCALAR(double complex, I)
}

static void structure(void) {
  krait_matrix* A = csr_matrix(2, 1);
  double ones[n], places[n];
  int evens[n];
  for (int i = 0; i < rows; ++i) {
    ones[i] = 1;
    places[i] = i % 2 == 0 ? exact[i] : exact[i] * exact[i];
    evens[i] = (int)first + 2 * i + 1;
  }
  const krait_array constant = HOST(ones, rows);
  OK(krait_matrix_set_near_null_space(A, 1, &constant));
  CHECK(solves_once(A, "-pc_type gamg"));
  OK(krait_matrix_set_coordinates(A, HOST(places, rows)));
  CHECK(solves_once(A, "-pc_type gamg"));
  const krait_field field = {.name = "even", .rows = HOST(evens, rows / 2), .block_size = 1};
  OK(krait_matrix_set_fields(A, 1, &field));
  CHECK(solves_once(A, "-pc_type fieldsplit -fieldsplit_even_pc_type jacobi"));

  // With row sums of zero, the solution is known up to a constant, and Krait adds none.
  make_system(2, 1);
  if (first == 0) values[0] = 1;
  if (is_last_rank) values[entries - 1] = 1;
  OK(krait_matrix_set_values(A, HOST(values, entries)));
  OK(krait_matrix_set_null_space(A, 1, &constant));
  for (int i = 0; i < rows; ++i) exact[i] -= (n + 1) / 2.0;
  OK(krait_matrix_apply(A, HOST(exact, rows), HOST(b, rows)));
  CHECK(solves_once(A, "-ksp_type cg -pc_type jacobi"));
  krait_matrix_destroy(A);
}

static void files(const char* folder) {
  char matrix_path[4096], vector_path[4096];
  snprintf(matrix_path, sizeof matrix_path, "%s/c-matrix.mtx.gz", folder);
  snprintf(vector_path, sizeof vector_path, "%s/c-vector.petsc", folder);
  krait_matrix* A = csr_matrix(1, 0);
  OK(krait_matrix_write(A, matrix_path));
  OK(krait_matrix_write_solution(A, vector_path, HOST(b, rows)));
  krait_matrix_destroy(A);

  memset(b, 0, sizeof b);
  OK(krait_matrix_read(context, KRAIT_DOUBLE, matrix_path, 0, &A));
  OK(krait_matrix_read_rhs(A, vector_path, HOST(b, rows)));
  CHECK(solves_once(A, NULL));
  krait_matrix_destroy(A);
  REFUSED("absent.mtx", krait_matrix_read(context, KRAIT_DOUBLE, "absent.mtx", 0, &A));
}

static int multiply(krait_array in, krait_array out, void* matrix) { return krait_matrix_apply(matrix, in, out); }

static int quarter(krait_array in, krait_array out, void* code) {
  for (int i = 0; i < in.size; ++i) ((double*)out.data)[i] = ((const double*)in.data)[i] / 4;
  return *(int*)code;
}

static int count_calls(int iteration, double norm, void* calls) {
  CHECK(iteration == (*(int*)calls)++ && norm >= 0);
  return 0;
}

static int fail_on_one_rank(int iteration, double norm, void* data) {
  return is_last_rank && iteration == 1 && norm > 0 && !data ? 7 : 0;
}

static krait_reason stop_at(int iteration, double norm, void* last) {
  return iteration == *(int*)last && norm > 0 ? KRAIT_CONVERGED_USER : KRAIT_ITERATING;
}

static void callbacks(void) {
  krait_matrix *A = csr_matrix(1, 0), *shell, *M;
  int code = 0, calls = 0, last = 2;
  const krait_memory_space own_space = krait_context_device(context) >= 0 ? KRAIT_DEVICE : KRAIT_HOST;
  const krait_function function = multiply;
  OK(krait_matrix_from_function(context, KRAIT_DOUBLE, rows, own_space, function, A, &shell));
  OK(krait_matrix_from_function(context, KRAIT_DOUBLE, rows, KRAIT_HOST, quarter, &code, &M));
  REFUSED("entries", krait_matrix_zero(shell));
  krait_solver* solver = solver_for(shell, "-ksp_type cg -pc_type jacobi");
  OK(krait_solver_set_preconditioner_matrix(solver, A));
  CHECK(solves(solver));
  OK(krait_solver_set_preconditioner(solver, M));
  CHECK(solves(solver));
  code = is_last_rank ? 5 : 0;
  FAILS(KRAIT_SYSTEM_ERROR, "5", solve(solver));
  CHECK(krait_solver_result(solver, 0) == NULL);
  code = 0;

  const krait_monitor monitor = count_calls;
  OK(krait_solver_set_monitor(solver, monitor, &calls));
  CHECK(solves(solver) && calls == krait_solver_result(solver, 0)->history_size);
  OK(krait_solver_set_monitor(solver, fail_on_one_rank, NULL));
  FAILS(KRAIT_SYSTEM_ERROR, "7", solve(solver));
  OK(krait_solver_set_monitor(solver, NULL, NULL));

  const krait_stopping_test test = stop_at;
  OK(krait_solver_set_stopping_test(solver, test, &last));
  OK(solve(solver));
  const krait_result* result = krait_solver_result(solver, 0);
  CHECK(result->reason == KRAIT_CONVERGED_USER && result->iterations == last && !result->true_residual_met);
  OK(krait_solver_set_stopping_test(solver, NULL, NULL));
  CHECK(solves(solver));
  krait_solver_destroy(solver);
  krait_matrix_destroy(M);
  krait_matrix_destroy(shell);
  krait_matrix_destroy(A);
}

static void results(void) {
  krait_matrix* A = csr_matrix(1, 0);
  krait_solver* solver;
  OK(krait_solver_create(A, "-ksp_type cg -pc_type none -ksp_rtol 1e-10", "short_", &solver));
  CHECK(krait_solver_result(solver, 0) == NULL);
  FAILS(KRAIT_NOT_CONVERGED, "DIVERGED_ITS", solve(solver));
  const krait_result* result = krait_solver_result(solver, 0);
  CHECK(!result->converged && result->reason == KRAIT_DIVERGED_ITS && result->iterations == 2);
  CHECK(result->history_size == 3 && fabs(result->residual_history[2] - result->residual_norm) < 1e-9);
  CHECK(fabs(result->relative_residual - result->residual_norm / result->residual_history[0]) < 1e-9);
  CHECK(result->explanation[0] != '\0' && strstr(result->options, "ksp_type cg"));

  double zeros[n] = {0}, y[n];
  const krait_array sides[] = {HOST(zeros, rows), HOST(b, rows)}, solutions[] = {HOST(y, rows), HOST(x, rows)};
  CHECK(krait_solver_solve_several(solver, 2, sides, solutions) == KRAIT_NOT_CONVERGED);
  CHECK(krait_solver_result(solver, 0)->converged && !krait_solver_result(solver, 1)->converged);
  OK(krait_solver_set_options(solver, "-ksp_max_it 100"));
  OK(krait_solver_solve_several(solver, 2, sides, solutions));
  CHECK(is_near(y, zeros, 1) && is_near(x, exact, 1) && krait_solver_result(solver, 1)->true_residual_met);
  CHECK(krait_solver_result(solver, 2) == NULL);
  const char* view;
  OK(krait_solver_view(solver, &view));
  CHECK(strstr(view, "cg") != NULL);
  krait_solver_destroy(solver);
  krait_matrix_destroy(A);
}

static void reasons(void) {
#define CHECK_REASON(name, value) CHECK(KRAIT_##name == (value) && strstr(krait_reason_name(value), #name))
  CHECK_REASON(ITERATING, 0);
  CHECK_REASON(CONVERGED_RTOL_NORMAL_EQUATIONS, 1);
  CHECK_REASON(CONVERGED_RTOL, 2);
  CHECK_REASON(CONVERGED_ATOL, 3);
  CHECK_REASON(CONVERGED_ITS, 4);
  CHECK_REASON(CONVERGED_HAPPY_BREAKDOWN, 7);
  CHECK_REASON(CONVERGED_USER, 8);
  CHECK_REASON(CONVERGED_ATOL_NORMAL_EQUATIONS, 9);
  CHECK_REASON(DIVERGED_NULL, -2);
  CHECK_REASON(DIVERGED_ITS, -3);
  CHECK_REASON(DIVERGED_DTOL, -4);
  CHECK_REASON(DIVERGED_BREAKDOWN, -5);
  CHECK_REASON(DIVERGED_BREAKDOWN_BICG, -6);
  CHECK_REASON(DIVERGED_NONSYMMETRIC, -7);
  CHECK_REASON(DIVERGED_INDEFINITE_PC, -8);
  CHECK_REASON(DIVERGED_NANORINF, -9);
  CHECK_REASON(DIVERGED_INDEFINITE_MAT, -10);
  CHECK_REASON(DIVERGED_PC_FAILED, -11);
  CHECK_REASON(DIVERGED_USER, -12);
}

// Each fault is the last rank's alone.
static void bad_arrays(void) {
  krait_matrix* A = csr_matrix(1, 0);
  krait_solver* solver = solver_for(A, NULL);
  const float singles[3 * n] = {0};
  const krait_array good = HOST(values, entries);
  REFUSED("FLOAT", krait_matrix_set_values(A, is_last_rank ? HOST(singles, entries) : good));
  REFUSED("device", krait_matrix_set_values(A, is_last_rank ? KRAIT_DEVICE_ARRAY(values, entries) : good));
  REFUSED("entries", krait_solver_solve(solver, HOST(b, rows - is_last_rank), HOST(x, rows)));
  REFUSED("null", krait_solver_solve(solver, HOST(b, rows), HOST(is_last_rank ? NULL : x, rows)));
  CHECK(solves(solver));
  krait_solver_destroy(solver);
  krait_matrix_destroy(A);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc < 2 || krait_context_create(argc, argv, "-short_ksp_max_it 2", &context) != KRAIT_SUCCESS) return 2;
  contexts(argc, argv);
  for (int base = 0; base <= 1; ++base) {
    csr_and_coo(base);
    borrowing(base);
    blocks(base);
  }
  scalars();
  structure();
  files(argv[1]);
  callbacks();
  results();
  reasons();
  bad_arrays();
  krait_context_destroy(context);
  MPI_Finalize();
  return failures > 0;
}
