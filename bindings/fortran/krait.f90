!> Krait's Fortran interface. Only this module is for programs to use, and it lists all that they may rely on.
!>
!> All indices count from 1. An argument in [brackets] is optional. `stat` receives a status; without it, any failure
!> prints its message and ends the job. All is collective unless it says otherwise: every rank of the context calls it,
!> in the same order, and gets the same status. The exception is a handle that is not made, which has no ranks to tell.
!> Where a rank fails while others wait for its messages, and if MPI itself fails, the job ends.
!>
!> Indices are integer(int32) or integer(int64), of one kind in a call; local counts are default integers. Values are
!> real or complex, of kind real32 or real64, as their matrix is. A vector is this rank's entries. All the arrays of a
!> call may be of type(krait_array) instead, except for blocks and fields.
!>
!> The program destroys each handle once, in any order: a solver keeps its matrix alive, and a matrix its context.
!> Assignment gives a second name to the same object. A context and its handles serve one thread at a time.
module krait
  use krait_assembly
  use krait_c_interface, only: krait_array
  use krait_constants
  use krait_contexts
  use krait_errors
  use krait_hints
  use krait_matrices
  use krait_observers
  use krait_operators
  use krait_results
  use krait_solvers
  use krait_int32_indices
  use krait_int64_indices
  use krait_float_vectors
  use krait_float_operators
  use krait_float_int32_entries
  use krait_float_int64_entries
  use krait_double_vectors
  use krait_double_operators
  use krait_double_int32_entries
  use krait_double_int64_entries
  use krait_complex_float_vectors
  use krait_complex_float_operators
  use krait_complex_float_int32_entries
  use krait_complex_float_int64_entries
  use krait_complex_double_vectors
  use krait_complex_double_operators
  use krait_complex_double_int32_entries
  use krait_complex_double_int64_entries
  implicit none
  private

  ! Errors.

  !> The call has done its work.
  public :: KRAIT_SUCCESS
  !> A bad argument, option or file.
  public :: KRAIT_INVALID_INPUT
  !> On the host or the GPU.
  public :: KRAIT_OUT_OF_MEMORY
  !> The solve ran to its end. Its result tells why it failed.
  public :: KRAIT_NOT_CONVERGED
  !> CUDA, the operating system or a callback failed.
  public :: KRAIT_SYSTEM_ERROR
  !> `message = krait_message()`
  !> Not collective. The cause of this thread's latest failure, until its next one.
  public :: krait_message
  !> `version = krait_version()`
  !> Not collective. The version of the library that the program runs with, such as '1.0.0'.
  public :: krait_version

  ! Arrays.

  !> The types of indices: integer(int32) and integer(int64).
  public :: KRAIT_INT32, KRAIT_INT64
  !> The scalar types: real(real32), real(real64), complex(real32) and complex(real64).
  public :: KRAIT_FLOAT, KRAIT_DOUBLE, KRAIT_COMPLEX_FLOAT, KRAIT_COMPLEX_DOUBLE
  !> The memory spaces. Device memory is read and written on krait_context_stream().
  public :: KRAIT_HOST, KRAIT_DEVICE
  !> `array = krait_array(data, size, type, space)`
  !> A view of memory, with these components: a type(c_ptr), the number of entries, their type and their memory space.
  public :: krait_array
  !> `view = krait_host_array(array)`
  !> Not collective. A view of a contiguous rank-1 target or pointer, for a call that mixes host and device arrays, or
  !> kinds of indices. That call refuses a view of a section with strides.
  public :: krait_host_array

  ! Contexts.

  !> A handle for the ranks, the back end and the run-time options.
  public :: krait_context
  !> `call krait_context_create(context, [defaults], [communicator], [stat])`
  !> The options are `defaults`, overridden by the variable KRAIT_OPTIONS, overridden by the command line.
  !> `communicator` is an integer of `use mpi`, or comm%MPI_VAL of `use mpi_f08`; the program then ends MPI, after
  !> destroying all handles. Without one, Krait takes all ranks, starts MPI unless it runs, and then ends it at exit,
  !> if all handles were destroyed.
  public :: krait_context_create
  !> `call krait_context_destroy(context)`
  !> Like the other calls that destroy, it accepts a handle that is not made, and leaves one.
  public :: krait_context_destroy
  !> `rank = krait_context_rank(context)`
  !> Not collective. From 0, as in MPI; -1 for a context that is not made.
  public :: krait_context_rank
  !> `ranks = krait_context_ranks(context)`
  !> Not collective. -1 for a context that is not made.
  public :: krait_context_ranks
  !> `device = krait_context_device(context)`
  !> Not collective. The GPU's number, as in CUDA; -1 on the CPU.
  public :: krait_context_device
  !> `stream = krait_context_stream(context)`
  !> Not collective. The cudaStream_t on which Krait queues its work, as a type(c_ptr); null on the CPU.
  public :: krait_context_stream
  !> `call krait_context_synchronize(context, [stat])`
  !> Waits until every rank has finished the work that it gave to the back end.
  public :: krait_context_synchronize
  !> `call krait_context_split(context, rows, first_row, local_rows, [block_size], [stat])`
  !> This rank's share in the even split of `rows` rows, in whole blocks. `first_row` is of the kind of `rows`.
  public :: krait_context_split

  ! Matrices.

  !> A handle for a matrix. Each rank owns a contiguous range of rows, and of the entries of x in y = A x, in rank
  !> order.
  public :: krait_matrix
  !> `call krait_matrix_create(A, context, scalar, local_rows, [local_columns], [block_size], [stat])`
  !> A matrix that is yet to be assembled, and square by default. `block_size` is the number of unknowns of one node.
  !> Indices are global, and those below 1 are ignored, except in CSR arrays and fields.
  public :: krait_matrix_create
  !> `call krait_matrix_borrow_csr(A, context, offsets, columns, values, [local_columns], [block_size], [stat])`
  !> A matrix on the program's CSR arrays: contiguous targets or pointers that outlive it and its solvers. Krait never
  !> writes to them, so calls that would change its values fail. The offsets and columns must stay as they are.
  public :: krait_matrix_borrow_csr
  !> `call krait_matrix_read(A, context, scalar, path, [stat])`
  !> From a Matrix Market, PETSc binary or Harwell-Boeing file, which may be compressed or in an archive.
  public :: krait_matrix_read
  !> `call krait_matrix_from_function(A, context, mold, apply, [stat])`
  !> A square matrix-free operator on vectors like `mold`, whose entries are not read. `apply` is a subroutine
  !> `apply(x, y, stat)`, or a target that extends the operator type for such vectors and outlives A and its solvers.
  !> Every rank calls it together. It writes all of y = A x, and sets `stat` to 0, or else fails the call that it
  !> serves.
  public :: krait_matrix_from_function
  !> Abstract types with a deferred `apply(self, x, y, stat)`. `self` is intent(inout), `x(:)` intent(in), and `y(:)`
  !> and the integer `stat` intent(out).
  public :: krait_float_operator, krait_double_operator, krait_complex_float_operator, krait_complex_double_operator
  !> The same for a mold of type(krait_array). x and y are such views too, both intent(in), in the mold's space.
  public :: krait_operator
  !> `call krait_matrix_destroy(A)`
  public :: krait_matrix_destroy
  !> A matrix's sizes: `rows`, `columns`, and this rank's `first_row` and `first_column`, all integer(int64); and the
  !> integers `local_rows`, `local_columns`, `block_size` and `scalar`.
  public :: krait_shape
  !> `sizes = krait_matrix_shape(A)`
  !> Not collective. All zeros for a matrix that is not made.
  public :: krait_matrix_shape

  ! Assembly. A call that refuses its input leaves the matrix as it was, and a solver follows every change.

  !> `call krait_matrix_set_csr(A, offsets, columns, values, [stat])`
  !> Replaces all entries by this rank's rows: row i has those from offsets(i) to offsets(i + 1) - 1. Columns may come
  !> in any order, and repeats are summed.
  public :: krait_matrix_set_csr
  !> `call krait_matrix_set_bsr(A, offsets, columns, values, [order], [stat])`
  !> The same from block CSR, with square blocks of the matrix's block size. Offsets and columns count blocks, and the
  !> values come block after block, in an array of rank 1. Every entry of a block is stored, zeros too. With a block
  !> size above 1, each rank must own as many columns as rows.
  public :: krait_matrix_set_bsr
  !> The orders of the values within a block. The default is the first, as in an array blocks(i, j, k).
  public :: KRAIT_COLUMN_MAJOR, KRAIT_ROW_MAJOR
  !> `call krait_matrix_set_coo_pattern(A, rows, columns, [stat])`
  !> Replaces all entries by zeros at these places, which may be in any rank's rows and may repeat.
  public :: krait_matrix_set_coo_pattern
  !> `call krait_matrix_set_values(A, values, [stat])`
  !> New values: one for each entry of the CSR or BSR arrays or the COO pattern, in their order.
  public :: krait_matrix_set_values
  !> `call krait_matrix_add_values(A, values, [stat])`
  !> The same, added to the present ones.
  public :: krait_matrix_add_values
  !> `call krait_matrix_values_changed(A, [stat])`
  !> Call it after changing borrowed values.
  public :: krait_matrix_values_changed
  !> `call krait_matrix_set_block(A, rows, columns, block, [stat])`
  !> Not collective. Notes block(i, j) as the entry at rows(i) and columns(j), in any rank's rows, for
  !> krait_matrix_assemble, which also reports any fault in it.
  public :: krait_matrix_set_block
  !> `call krait_matrix_add_block(A, rows, columns, block, [stat])`
  !> The same, added to the entries. Set and add cannot share an assembly.
  public :: krait_matrix_add_block
  !> `call krait_matrix_assemble(A, [stat])`
  !> Puts the noted blocks into the matrix, whose pattern grows as needed. After a fault, they are dropped.
  public :: krait_matrix_assemble
  !> `call krait_matrix_zero(A, [stat])`
  !> All values become zero, and noted blocks are dropped.
  public :: krait_matrix_zero
  !> `call krait_matrix_zero_rows(A, rows, x, b, [stat])`
  !> For Dirichlet conditions, whose values x holds. Puts a row of the identity in place of each of the rows, which are
  !> on the host and may be any rank's, and sets b to match. If x and b are empty on all ranks, only A changes.
  public :: krait_matrix_zero_rows
  !> `call krait_matrix_zero_rows_and_columns(A, rows, x, b, [stat])`
  !> The same, and moves their columns into b, which keeps a matrix symmetric.
  public :: krait_matrix_zero_rows_and_columns

  ! What a solver should know about a matrix.

  !> `call krait_matrix_set_null_space(A, vectors, [stat])`
  !> Declares what A maps to zero: one vector, the columns of a rank-2 array, or an array of krait_arrays. A solver then
  !> adds none of them to x; b must be consistent.
  public :: krait_matrix_set_null_space
  !> `call krait_matrix_set_near_null_space(A, vectors, [stat])`
  !> Likewise, the vectors that A maps nearly to zero, for multigrid.
  public :: krait_matrix_set_near_null_space
  !> `call krait_matrix_set_coordinates(A, coordinates, [stat])`
  !> Makes those the rigid-body modes. The array is of A's scalar type, with the shape (block size, nodes) or flat.
  public :: krait_matrix_set_coordinates
  !> `field = krait_field(name, rows, [block_size])`
  !> Unknowns of one kind, such as the velocities, for -pc_type fieldsplit. It copies the rows, which are this rank's.
  !> The name is letters and digits, and the field's solver takes its options under -fieldsplit_NAME_.
  public :: krait_field
  !> `call krait_matrix_set_fields(A, fields, [stat])`
  !> In the same order on every rank. Rows that none holds form one more field.
  public :: krait_matrix_set_fields
  !> `call krait_matrix_set_field_matrix(A, field, P, [stat])`
  !> Builds the named field's preconditioner from P, which has the field's rows, and follows P's changes.
  public :: krait_matrix_set_field_matrix
  !> `call krait_matrix_set_field_near_null_space(A, field, vectors, [stat])`
  !> For the field's own block of A. Each column holds this rank's rows of the field.
  public :: krait_matrix_set_field_near_null_space
  !> `call krait_matrix_set_discrete_gradient(A, G, coordinates, [stat])`
  !> For edge elements, and -pc_type ams. An edge's row of G holds -1 and 1 at its two nodes. The coordinates are of A's
  !> scalar type, with the shape (2 or 3, this rank's columns of G) or flat.
  public :: krait_matrix_set_discrete_gradient
  !> `call krait_matrix_set_prolongations(A, prolongations, [restrictions], [stat])`
  !> Copies the matrices between nested grids, for -pc_type mg. The first prolongation has A's rows, and each further one
  !> has the columns of the one before. Without restrictions, their adjoints serve.
  public :: krait_matrix_set_prolongations

  ! Using a matrix.

  !> `call krait_matrix_apply(A, x, y, [stat])`
  !> y = A x, where y is another array than x.
  public :: krait_matrix_apply
  !> `call krait_matrix_submatrix(A, rows, columns, part, [block_size], [stat])`
  !> Makes `part`, a copy of some rows and columns in the order given. Each rank names those that it is to own.
  public :: krait_matrix_submatrix
  !> `call krait_matrix_write(A, path, [stat])`
  !> A name that ends in '.petsc' gives PETSc binary, and any other Matrix Market; a further '.gz' compresses it.
  public :: krait_matrix_write
  !> `call krait_matrix_read_rhs(A, path, b, [stat])`
  !> A right-hand side for A from a file.
  public :: krait_matrix_read_rhs
  !> `call krait_matrix_write_solution(A, path, x, [stat])`
  !> A solution to a file.
  public :: krait_matrix_write_solution

  ! Solvers.

  !> A handle for a solver. What the options name means what it means in PETSc; what they leave unnamed, Krait chooses.
  public :: krait_solver
  !> `call krait_solver_create(solver, A, [defaults], [prefix], [stat])`
  !> The context's options override `defaults`; they are looked up under `prefix`, so with 'sys1_' the tolerance is
  !> -sys1_ksp_rtol. The names in `defaults` carry no prefix.
  public :: krait_solver_create
  !> `call krait_solver_destroy(solver)`
  public :: krait_solver_destroy
  !> `call krait_solver_set_options(solver, options, [stat])`
  !> Changes options, whatever the context's say. A new tolerance or limit keeps the set-up.
  public :: krait_solver_set_options
  !> `call krait_solver_set_preconditioner(solver, M, [stat])`
  !> Preconditions with M, an approximate inverse of A, in place of -pc_type.
  public :: krait_solver_set_preconditioner
  !> `call krait_solver_set_preconditioner_matrix(solver, P, [stat])`
  !> Builds -pc_type from P in place of A.
  public :: krait_solver_set_preconditioner_matrix
  !> `call krait_solver_set_monitor(solver, [monitor], [stat])`
  !> `monitor` is a subroutine `monitor(iteration, norm, stat)`, or a target that extends krait_monitor and lasts while
  !> it is set. Every rank calls it with each monitored norm, from iteration 0 on. It sets `stat` to 0, or else fails
  !> the solve. Leave it out to remove it.
  public :: krait_solver_set_monitor
  !> An abstract type with a deferred `observe(self, iteration, norm, stat)`. `self` is intent(inout), the integer
  !> `iteration` and the real(real64) `norm` intent(in), and the integer `stat` intent(out).
  public :: krait_monitor
  !> `call krait_solver_set_stopping_test(solver, [test], [stat])`
  !> Replaces the tests against the tolerances. `test` is a subroutine `test(iteration, norm, reason)`, or a target that
  !> extends krait_stopping_test and lasts while it is set. Rank 0's reason counts for all. Leave it out to remove it.
  public :: krait_solver_set_stopping_test
  !> An abstract type with a deferred `decide(self, iteration, norm, reason)`, declared as krait_monitor's `observe` is.
  public :: krait_stopping_test
  !> `call krait_solver_set_up(solver, [stat])`
  !> Chooses the method, builds the preconditioner and allocates. A solve does so when needed.
  public :: krait_solver_set_up
  !> `call krait_solver_solve(solver, b, x, [stat])`
  !> Starts from zero, or from x under -ksp_initial_guess_nonzero, and takes the matrix as it then is. Several
  !> right-hand sides are the columns of rank-2 arrays, or arrays of krait_arrays; KRAIT_NOT_CONVERGED then means that
  !> at least one failed.
  public :: krait_solver_solve
  !> `call krait_solver_solve_transpose(solver, b, x, [stat])`
  !> Solves A^T x = b, where A has entries. It reuses the set-up if A is symmetric or Hermitian, or the preconditioner
  !> is multigrid, a direct solver or diagonal. Otherwise A^T gets one of its own.
  public :: krait_solver_solve_transpose
  !> `call krait_solver_solve_adjoint(solver, b, x, [stat])`
  !> The same for A^H x = b.
  public :: krait_solver_solve_adjoint
  !> `call krait_solver_view(solver, text, [stat])`
  !> Sets the solver up, and gives the text of -ksp_view in a character(:), allocatable.
  public :: krait_solver_view

  ! Results.

  !> The outcome of one solve, the same on every rank. The logicals `converged` and `true_residual_met` are the
  !> verdict and whether `residual_norm` itself meets the tolerance. `reason` and `iterations` are integers.
  !> `residual_norm` is |b - A x|, `relative_residual` that over |b|, and `residual_history(1)` the norm at iteration 0.
  !> `scaled_residual` is the relative residual with each row divided by its size, and fixed unknowns solved.
  !> `explanation` says what went wrong and what to try, or is empty; `options` name the method and the preconditioner.
  public :: krait_result
  !> `outcome = krait_solver_result(solver, [which])`
  !> Not collective. Of the latest solve, for right-hand side `which`, by default 1. If there is none, as after an
  !> error, the result is not converged, and its reason is KRAIT_ITERATING.
  public :: krait_solver_result
  !> What a stopping test answers to go on.
  public :: KRAIT_ITERATING
  !> Why a solve converged, with the values of PETSc's KSPConvergedReason.
  public :: KRAIT_CONVERGED_RTOL, KRAIT_CONVERGED_ATOL, KRAIT_CONVERGED_ITS, KRAIT_CONVERGED_HAPPY_BREAKDOWN, &
            KRAIT_CONVERGED_USER, KRAIT_CONVERGED_RTOL_NORMAL_EQUATIONS, KRAIT_CONVERGED_ATOL_NORMAL_EQUATIONS
  !> Why it did not.
  public :: KRAIT_DIVERGED_NULL, KRAIT_DIVERGED_ITS, KRAIT_DIVERGED_DTOL, KRAIT_DIVERGED_BREAKDOWN, &
            KRAIT_DIVERGED_BREAKDOWN_BICG, KRAIT_DIVERGED_NONSYMMETRIC, KRAIT_DIVERGED_INDEFINITE_PC, &
            KRAIT_DIVERGED_NANORINF, KRAIT_DIVERGED_INDEFINITE_MAT, KRAIT_DIVERGED_PC_FAILED, KRAIT_DIVERGED_USER
  !> `name = krait_reason_name(reason)`
  !> Not collective. PETSc's name, such as 'CONVERGED_RTOL'.
  public :: krait_reason_name
end module
