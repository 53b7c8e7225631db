// Krait's C interface. It needs C11, and a program that is built against it runs with every later libkrait.so.1.
//
// A function that returns a krait_status has done its work only if that is KRAIT_SUCCESS; otherwise krait_message()
// tells the cause. All is collective unless it says otherwise: every rank of the context calls it, in the same order,
// and gets the same status. The exception is a null handle, which has no ranks to tell. Where a rank fails while
// others wait for its messages, and if MPI itself fails, the job ends.
//
// The caller owns each handle and destroys it, in any order: a solver keeps its matrix alive, and a matrix its context.
// Krait keeps no array or string of the caller's unless a function says so. A context and its handles serve one thread
// at a time.
#ifndef KRAIT_KRAIT_H
#define KRAIT_KRAIT_H

#include <krait/version.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

typedef struct krait_context krait_context;
typedef struct krait_matrix krait_matrix;
typedef struct krait_solver krait_solver;

// Errors.

typedef int krait_status;
enum {
  KRAIT_SUCCESS = 0,
  KRAIT_INVALID_INPUT = 1,  ///< A bad argument, option or file.
  KRAIT_OUT_OF_MEMORY = 2,  ///< On the host or the GPU.
  KRAIT_NOT_CONVERGED = 3,  ///< The solve ran to its end. Its result tells why it failed.
  KRAIT_SYSTEM_ERROR = 4,   ///< CUDA, the operating system or a callback failed.
};

/// Not collective. The cause of this thread's latest failure, until its next one.
const char* krait_message(void);

/// Not collective. The version of the library that the program runs with, such as "1.0.0".
const char* krait_version(void);

// Arrays.

typedef int krait_type;
enum {
  KRAIT_INT32 = 1,
  KRAIT_INT64 = 2,
  KRAIT_FLOAT = 3,
  KRAIT_DOUBLE = 4,
  KRAIT_COMPLEX_FLOAT = 5,
  KRAIT_COMPLEX_DOUBLE = 6,
};

typedef int krait_memory_space;
enum { KRAIT_HOST = 0, KRAIT_DEVICE = 1 };

/// A view of an array of the caller's. Indices are of either integer type, and values of their matrix's scalar type.
/// A vector is this rank's entries. Device memory is read and written on krait_context_stream().
typedef struct krait_array {
  void* data;
  int64_t size;  ///< In entries.
  krait_type type;
  krait_memory_space space;
} krait_array;

#ifndef __cplusplus
// clang-format off
#define KRAIT_TYPE_OF(entry) _Generic((entry),                                                        \
  int: KRAIT_INT32, long: sizeof(long) == 8 ? KRAIT_INT64 : KRAIT_INT32, long long: KRAIT_INT64,      \
  float: KRAIT_FLOAT, double: KRAIT_DOUBLE, float _Complex: KRAIT_COMPLEX_FLOAT, double _Complex: KRAIT_COMPLEX_DOUBLE)
// clang-format on

/// Each makes a krait_array, and takes the type from the pointer.
#define KRAIT_HOST_ARRAY(data, size) ((krait_array){(void*)(data), (size), KRAIT_TYPE_OF(*(data)), KRAIT_HOST})
#define KRAIT_DEVICE_ARRAY(data, size) ((krait_array){(void*)(data), (size), KRAIT_TYPE_OF(*(data)), KRAIT_DEVICE})
#endif

// Contexts: the ranks, the back end and the run-time options.

/// On all ranks of the job. Starts MPI unless it runs already, and in that case only, ends it at exit, if all handles
/// were destroyed. The options are `defaults`, overridden by the variable KRAIT_OPTIONS, overridden by the command
/// line. `argv` and `defaults` may be null.
krait_status krait_context_create(int argc, char* const* argv, const char* defaults, krait_context** context);

/// The same on the ranks of a communicator, given as MPI_Comm_c2f(communicator). Krait talks on a duplicate, so the
/// caller may free it; the caller also ends MPI, after destroying all handles.
krait_status krait_context_join(int communicator, int argc, char* const* argv, const char* defaults,
                                krait_context** context);

/// Like the other functions that destroy, it accepts null.
void krait_context_destroy(krait_context* context);

/// Not collective. -1 for a null context.
int krait_context_rank(const krait_context* context);
int krait_context_ranks(const krait_context* context);

/// Not collective. The GPU's number, and the cudaStream_t on which Krait queues its work; -1 and null on the CPU.
int krait_context_device(const krait_context* context);
void* krait_context_stream(const krait_context* context);

/// Waits until every rank has finished the work that it gave to the back end.
krait_status krait_context_synchronize(const krait_context* context);

/// This rank's share in the even split of `size` rows, in whole blocks. `first` counts from 0.
krait_status krait_context_split(const krait_context* context, int64_t size, int block_size, int64_t* first,
                                 int64_t* local_size);

// Matrices. Each rank owns a contiguous range of rows, and of the entries of x in y = A x, in rank order.

/// A matrix that is yet to be assembled. `block_size` is the number of unknowns of one node, and `index_base`, 0 or 1,
/// is what all its offsets and indices count from. Indices are global, and those below the base are ignored, except in
/// CSR and BSR arrays and fields.
krait_status krait_matrix_create(const krait_context* context, krait_type scalar, int64_t local_rows,
                                 int64_t local_columns, int block_size, int index_base, krait_matrix** A);

/// A matrix on the caller's CSR arrays, which must outlive it and its solvers. Krait never writes to them, so calls
/// that would change its values fail. The offsets and columns must stay as they are. New CSR or BSR arrays or a COO
/// pattern end the borrowing. The type of `values` is the scalar type, so give it also where the array is empty.
krait_status krait_matrix_borrow_csr(const krait_context* context, krait_array offsets, krait_array columns,
                                     krait_array values, int64_t local_columns, int block_size, int index_base,
                                     krait_matrix** A);

/// From a Matrix Market, PETSc binary or Harwell-Boeing file, which may be compressed or in an archive.
krait_status krait_matrix_read(const krait_context* context, krait_type scalar, const char* path, int index_base,
                               krait_matrix** A);

/// Writes all of y = A x, and returns 0, or else fails the call that it serves. Every rank calls it together. The
/// arrays last for the call only.
typedef int (*krait_function)(krait_array x, krait_array y, void* data);

/// A square matrix-free operator, whose function gets its arrays in `space`. `data` must outlive it and its solvers.
/// Calls that need entries fail on it.
krait_status krait_matrix_from_function(const krait_context* context, krait_type scalar, int64_t local_rows,
                                        krait_memory_space space, krait_function function, void* data,
                                        krait_matrix** A);

void krait_matrix_destroy(krait_matrix* A);

/// Krait owns it, and later releases may add fields at its end.
typedef struct krait_shape {
  int64_t rows;
  int64_t columns;
  int64_t first_row;  ///< Of this rank, counted from the index base.
  int64_t local_rows;
  int64_t first_column;
  int64_t local_columns;
  int block_size;
  int index_base;
  krait_type scalar;
} krait_shape;

/// Not collective. It lasts as long as the handle; null for a null matrix.
const krait_shape* krait_matrix_shape(const krait_matrix* A);

// Assembly. A call that refuses its input leaves the matrix as it was, and a solver follows every change.

/// Replaces all entries by this rank's rows: row i has those from offsets[i] up to offsets[i + 1]. Columns may come in
/// any order, and repeats are summed. The three arrays are in one memory space.
krait_status krait_matrix_set_csr(krait_matrix* A, krait_array offsets, krait_array columns, krait_array values);

/// The order of the values within a block.
typedef int krait_block_order;
enum { KRAIT_ROW_MAJOR = 0, KRAIT_COLUMN_MAJOR = 1 };

/// The same from block CSR, with square blocks of the matrix's block size. Offsets and columns count blocks, and the
/// values come block after block. Every entry of a block is stored, zeros too. With a block size above 1, each rank
/// must own as many columns as rows.
krait_status krait_matrix_set_bsr(krait_matrix* A, krait_array offsets, krait_array columns, krait_array values,
                                  krait_block_order order);

/// Replaces all entries by zeros at these places, which may be in any rank's rows and may repeat.
krait_status krait_matrix_set_coo_pattern(krait_matrix* A, krait_array rows, krait_array columns);

/// New values: one for each entry of the CSR or BSR arrays or the COO pattern, in their order.
krait_status krait_matrix_set_values(krait_matrix* A, krait_array values);
krait_status krait_matrix_add_values(krait_matrix* A, krait_array values);

/// Call it after changing borrowed values.
krait_status krait_matrix_values_changed(krait_matrix* A);

/// Not collective. Notes a dense row-major block of any rank's rows, from the host, for krait_matrix_assemble(), which
/// also reports any fault in it. Set and add cannot share an assembly.
krait_status krait_matrix_set_block(krait_matrix* A, krait_array rows, krait_array columns, krait_array block);
krait_status krait_matrix_add_block(krait_matrix* A, krait_array rows, krait_array columns, krait_array block);

/// Puts the noted blocks into the matrix, whose pattern grows as needed. After a fault, they are dropped.
krait_status krait_matrix_assemble(krait_matrix* A);

/// All values become zero, and noted blocks are dropped.
krait_status krait_matrix_zero(krait_matrix* A);

/// For the Dirichlet conditions x[i] = given x[i]. Puts a row of the identity in place of each of the rows, which are
/// on the host and may be any rank's, and sets b to match. The second also moves their columns into b, which keeps a
/// matrix symmetric. If x and b are empty on all ranks, only the matrix changes.
krait_status krait_matrix_zero_rows(krait_matrix* A, krait_array rows, krait_array x, krait_array b);
krait_status krait_matrix_zero_rows_and_columns(krait_matrix* A, krait_array rows, krait_array x, krait_array b);

// What a solver should know about a matrix.

/// Declares the vectors that A maps to zero. A solver then adds none of them to x; b must be consistent.
krait_status krait_matrix_set_null_space(krait_matrix* A, int count, const krait_array* vectors);

/// Vectors that A maps nearly to zero, for multigrid.
krait_status krait_matrix_set_near_null_space(krait_matrix* A, int count, const krait_array* vectors);

/// Makes those the rigid-body modes. Each node's coordinates, as many as the block size, stand together.
krait_status krait_matrix_set_coordinates(krait_matrix* A, krait_array coordinates);

/// Unknowns of one kind, such as the velocities, for -pc_type fieldsplit.
typedef struct krait_field {
  const char* name;  ///< Letters and digits. The field's solver takes its options under -fieldsplit_NAME_.
  krait_array rows;  ///< On the host; of those that this rank owns.
  int block_size;    ///< The unknowns of one node within the field.
} krait_field;

/// In the same order on every rank. Rows that none holds form one more field.
krait_status krait_matrix_set_fields(krait_matrix* A, int count, const krait_field* fields);

/// Builds a field's preconditioner from P, with P's block size and near-null space, and follows P's changes. P has the
/// field's rows. For the second field of a Schur complement it stands for that, as the pressure's mass matrix can.
krait_status krait_matrix_set_field_matrix(krait_matrix* A, const char* field, const krait_matrix* P);

/// For the field's own block of A. Each vector holds this rank's rows of the field.
krait_status krait_matrix_set_field_near_null_space(krait_matrix* A, const char* field, int count,
                                                    const krait_array* vectors);

/// For lowest-order edge elements, and -pc_type ams. G has A's rows, and a column for each node of the mesh: an edge's
/// row holds -1 where it starts and 1 where it ends. `coordinates` has 2 or 3 numbers of A's scalar type for each of
/// this rank's columns of G, node after node. Both are copied.
krait_status krait_matrix_set_discrete_gradient(krait_matrix* A, const krait_matrix* G, krait_array coordinates);

/// Copies the matrices between nested grids, for -pc_type mg. The first prolongation has A's rows, and each further one
/// has the columns of the one before. `restrictions` has as many, or is null for their adjoints.
krait_status krait_matrix_set_prolongations(krait_matrix* A, int count, krait_matrix* const* prolongations,
                                            krait_matrix* const* restrictions);

// Using a matrix.

/// y = A x, where y is another array than x.
krait_status krait_matrix_apply(const krait_matrix* A, krait_array x, krait_array y);

/// A copy of some rows and columns, in the order given, with A's index base. Each rank names, on the host, those that
/// it is to own: any of A's, also twice. `block_size` is the copy's.
krait_status krait_matrix_submatrix(const krait_matrix* A, krait_array rows, krait_array columns, int block_size,
                                    krait_matrix** submatrix);

/// A name that ends in ".petsc" gives PETSc binary, and any other Matrix Market; a further ".gz" compresses it.
krait_status krait_matrix_write(const krait_matrix* A, const char* path);

/// A right-hand side for A from a file, and a solution to one.
krait_status krait_matrix_read_rhs(const krait_matrix* A, const char* path, krait_array b);
krait_status krait_matrix_write_solution(const krait_matrix* A, const char* path, krait_array x);

// Solvers. What the options name means what it means in PETSc; what they leave unnamed, Krait chooses.

/// The context's options override `defaults`; they are looked up under `prefix`, so with "sys1_" the tolerance is
/// -sys1_ksp_rtol. The names in `defaults` carry no prefix. Either may be null.
krait_status krait_solver_create(const krait_matrix* A, const char* defaults, const char* prefix,
                                 krait_solver** solver);

void krait_solver_destroy(krait_solver* solver);

/// Changes options, whatever the context's say. A new tolerance or limit keeps the set-up.
krait_status krait_solver_set_options(krait_solver* solver, const char* options);

/// Preconditions with M, an approximate inverse of A, in place of -pc_type.
krait_status krait_solver_set_preconditioner(krait_solver* solver, const krait_matrix* M);

/// Builds -pc_type from P in place of A.
krait_status krait_solver_set_preconditioner_matrix(krait_solver* solver, const krait_matrix* P);

/// Why a solve stopped, with the values of PETSc's KSPConvergedReason.
typedef int krait_reason;
enum {
  KRAIT_ITERATING = 0,
  KRAIT_CONVERGED_RTOL_NORMAL_EQUATIONS = 1,
  KRAIT_CONVERGED_RTOL = 2,
  KRAIT_CONVERGED_ATOL = 3,
  KRAIT_CONVERGED_ITS = 4,
  KRAIT_CONVERGED_HAPPY_BREAKDOWN = 7,
  KRAIT_CONVERGED_USER = 8,
  KRAIT_CONVERGED_ATOL_NORMAL_EQUATIONS = 9,
  KRAIT_DIVERGED_NULL = -2,
  KRAIT_DIVERGED_ITS = -3,
  KRAIT_DIVERGED_DTOL = -4,
  KRAIT_DIVERGED_BREAKDOWN = -5,
  KRAIT_DIVERGED_BREAKDOWN_BICG = -6,
  KRAIT_DIVERGED_NONSYMMETRIC = -7,
  KRAIT_DIVERGED_INDEFINITE_PC = -8,
  KRAIT_DIVERGED_NANORINF = -9,
  KRAIT_DIVERGED_INDEFINITE_MAT = -10,
  KRAIT_DIVERGED_PC_FAILED = -11,
  KRAIT_DIVERGED_USER = -12,
};

/// Not collective. PETSc's name, such as "CONVERGED_RTOL".
const char* krait_reason_name(krait_reason reason);

/// It is called with each monitored norm, from iteration 0 on. It returns 0, or else fails the solve.
typedef int (*krait_monitor)(int iteration, double norm, void* data);

/// Replaces the tests against the tolerances, and returns KRAIT_ITERATING to go on. Rank 0's answer counts for all.
typedef krait_reason (*krait_stopping_test)(int iteration, double norm, void* data);

/// A null function removes it; a monitor may be null on some ranks only. `data` must last as long as it is set.
krait_status krait_solver_set_monitor(krait_solver* solver, krait_monitor monitor, void* data);
krait_status krait_solver_set_stopping_test(krait_solver* solver, krait_stopping_test test, void* data);

/// Chooses the method, builds the preconditioner and allocates. A solve does so when needed.
krait_status krait_solver_set_up(krait_solver* solver);

/// Starts from zero, or from x under -ksp_initial_guess_nonzero. It takes the matrix as it then is: new values cost a
/// numeric refresh, and a new pattern a new set-up.
krait_status krait_solver_solve(krait_solver* solver, krait_array b, krait_array x);

/// For `count` right-hand sides at once, each to its own verdict. KRAIT_NOT_CONVERGED means that at least one failed.
krait_status krait_solver_solve_several(krait_solver* solver, int count, const krait_array* b, const krait_array* x);

/// Solve A^T x = b and A^H x = b, where A has entries. They reuse the set-up if A is symmetric or Hermitian, or the
/// preconditioner is multigrid, a direct solver or diagonal. Otherwise A^T gets one of its own.
krait_status krait_solver_solve_transpose(krait_solver* solver, krait_array b, krait_array x);
krait_status krait_solver_solve_adjoint(krait_solver* solver, krait_array b, krait_array x);

/// The outcome of one solve, the same on every rank. Krait owns it, and later releases may add fields at its end.
typedef struct krait_result {
  int converged;          ///< Whether the method's test is met, and the recomputed residual bears that out.
  int true_residual_met;  ///< Whether residual_norm itself meets the tolerance.
  krait_reason reason;
  int iterations;
  double residual_norm;      ///< |b - A x|, recomputed.
  double relative_residual;  ///< That over |b|.
  const double* residual_history;
  int64_t history_size;
  const char* explanation;  ///< What went wrong and what to try, or "".
  const char* options;      ///< They name the method and the preconditioner, with what Krait chose.
  double scaled_residual;   ///< The relative residual with each row divided by its size, and fixed unknowns solved.
} krait_result;

/// Not collective. Of the latest solve, for right-hand side `which`, counted from 0; null if there is none, as after an
/// error. It lasts until the solver solves again or is destroyed.
const krait_result* krait_solver_result(const krait_solver* solver, int which);

/// Sets the solver up, and gives the text of -ksp_view, which lasts until the next such call or the solver's end.
krait_status krait_solver_view(krait_solver* solver, const char** text);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
#ifdef __cplusplus
}
#endif
#endif
