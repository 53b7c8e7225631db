! The structures and functions of krait.h, in its order.
module krait_c_interface
  use, intrinsic :: iso_c_binding
  implicit none

  ! A public call must take it as a target. Otherwise gfortran's optimiser assumes, in the program that makes the call,
  ! that the memory at `data` is neither changed nor kept.
  type, bind(C) :: krait_array
    type(c_ptr) :: data
    integer(c_int64_t) :: size
    integer(c_int) :: type, space
  end type

  type, bind(C) :: c_shape
    integer(c_int64_t) :: rows, columns, first_row, local_rows, first_column, local_columns
    integer(c_int) :: block_size, index_base, scalar
  end type

  type, bind(C) :: c_field
    type(c_ptr) :: name
    type(krait_array) :: rows
    integer(c_int) :: block_size
  end type

  type, bind(C) :: c_result
    integer(c_int) :: converged, true_residual_met, reason, iterations
    real(c_double) :: residual_norm, relative_residual
    type(c_ptr) :: residual_history
    integer(c_int64_t) :: history_size
    type(c_ptr) :: explanation, options
    real(c_double) :: scaled_residual
  end type

  interface
    type(c_ptr) function c_message() bind(C, name='krait_message')
      import
    end function

    type(c_ptr) function c_version() bind(C, name='krait_version')
      import
    end function

    integer(c_int) function c_context_create(argc, argv, defaults, context) bind(C, name='krait_context_create')
      import
      integer(c_int), value :: argc
      type(c_ptr), intent(in) :: argv(*)
      character(kind=c_char), intent(in) :: defaults(*)
      type(c_ptr), intent(out) :: context
    end function

    integer(c_int) function c_context_join(communicator, argc, argv, defaults, context) &
        bind(C, name='krait_context_join')
      import
      integer(c_int), value :: communicator, argc
      type(c_ptr), intent(in) :: argv(*)
      character(kind=c_char), intent(in) :: defaults(*)
      type(c_ptr), intent(out) :: context
    end function

    subroutine c_context_destroy(context) bind(C, name='krait_context_destroy')
      import
      type(c_ptr), value :: context
    end subroutine

    integer(c_int) function c_context_rank(context) bind(C, name='krait_context_rank')
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_context_ranks(context) bind(C, name='krait_context_ranks')
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_context_device(context) bind(C, name='krait_context_device')
      import
      type(c_ptr), value :: context
    end function

    type(c_ptr) function c_context_stream(context) bind(C, name='krait_context_stream')
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_context_synchronize(context) bind(C, name='krait_context_synchronize')
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_context_split(context, size, block_size, first, local_size) &
        bind(C, name='krait_context_split')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: size
      integer(c_int), value :: block_size
      integer(c_int64_t), intent(inout) :: first, local_size
    end function

    integer(c_int) function c_matrix_create(context, scalar, local_rows, local_columns, block_size, index_base, A) &
        bind(C, name='krait_matrix_create')
      import
      type(c_ptr), value :: context
      integer(c_int), value :: scalar, block_size, index_base
      integer(c_int64_t), value :: local_rows, local_columns
      type(c_ptr), intent(out) :: A
    end function

    integer(c_int) function c_matrix_borrow_csr(context, offsets, columns, values, local_columns, block_size, &
        index_base, A) bind(C, name='krait_matrix_borrow_csr')
      import
      type(c_ptr), value :: context
      type(krait_array), value :: offsets, columns, values
      integer(c_int64_t), value :: local_columns
      integer(c_int), value :: block_size, index_base
      type(c_ptr), intent(out) :: A
    end function

    integer(c_int) function c_matrix_submatrix(A, rows, columns, block_size, submatrix) &
      bind(C, name='krait_matrix_submatrix')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: rows, columns
      integer(c_int), value :: block_size
      type(c_ptr), intent(out) :: submatrix
    end function

    integer(c_int) function c_matrix_read(context, scalar, path, index_base, A) bind(C, name='krait_matrix_read')
      import
      type(c_ptr), value :: context
      integer(c_int), value :: scalar, index_base
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: A
    end function

    integer(c_int) function c_matrix_from_function(context, scalar, local_rows, space, apply, data, A) &
        bind(C, name='krait_matrix_from_function')
      import
      type(c_ptr), value :: context, data
      integer(c_int), value :: scalar, space
      integer(c_int64_t), value :: local_rows
      type(c_funptr), value :: apply
      type(c_ptr), intent(out) :: A
    end function

    subroutine c_matrix_destroy(A) bind(C, name='krait_matrix_destroy')
      import
      type(c_ptr), value :: A
    end subroutine

    type(c_ptr) function c_matrix_shape(A) bind(C, name='krait_matrix_shape')
      import
      type(c_ptr), value :: A
    end function

    integer(c_int) function c_matrix_set_csr(A, offsets, columns, values) bind(C, name='krait_matrix_set_csr')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: offsets, columns, values
    end function

    integer(c_int) function c_matrix_set_bsr(A, offsets, columns, values, order) bind(C, name='krait_matrix_set_bsr')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: offsets, columns, values
      integer(c_int), value :: order
    end function

    integer(c_int) function c_matrix_set_coo_pattern(A, rows, columns) bind(C, name='krait_matrix_set_coo_pattern')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: rows, columns
    end function

    integer(c_int) function c_matrix_set_values(A, values) bind(C, name='krait_matrix_set_values')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: values
    end function

    integer(c_int) function c_matrix_add_values(A, values) bind(C, name='krait_matrix_add_values')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: values
    end function

    integer(c_int) function c_matrix_values_changed(A) bind(C, name='krait_matrix_values_changed')
      import
      type(c_ptr), value :: A
    end function

    integer(c_int) function c_matrix_set_block(A, rows, columns, block) bind(C, name='krait_matrix_set_block')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: rows, columns, block
    end function

    integer(c_int) function c_matrix_add_block(A, rows, columns, block) bind(C, name='krait_matrix_add_block')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: rows, columns, block
    end function

    integer(c_int) function c_matrix_assemble(A) bind(C, name='krait_matrix_assemble')
      import
      type(c_ptr), value :: A
    end function

    integer(c_int) function c_matrix_zero(A) bind(C, name='krait_matrix_zero')
      import
      type(c_ptr), value :: A
    end function

    integer(c_int) function c_matrix_zero_rows(A, rows, x, b) bind(C, name='krait_matrix_zero_rows')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: rows, x, b
    end function

    integer(c_int) function c_matrix_zero_rows_and_columns(A, rows, x, b) &
        bind(C, name='krait_matrix_zero_rows_and_columns')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: rows, x, b
    end function

    integer(c_int) function c_matrix_set_null_space(A, count, vectors) bind(C, name='krait_matrix_set_null_space')
      import
      type(c_ptr), value :: A
      integer(c_int), value :: count
      type(krait_array), intent(in) :: vectors(*)
    end function

    integer(c_int) function c_matrix_set_near_null_space(A, count, vectors) &
        bind(C, name='krait_matrix_set_near_null_space')
      import
      type(c_ptr), value :: A
      integer(c_int), value :: count
      type(krait_array), intent(in) :: vectors(*)
    end function

    integer(c_int) function c_matrix_set_coordinates(A, coordinates) bind(C, name='krait_matrix_set_coordinates')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: coordinates
    end function

    integer(c_int) function c_matrix_set_field_matrix(A, field, P) bind(C, name='krait_matrix_set_field_matrix')
      import
      type(c_ptr), value :: A, P
      character(kind=c_char), intent(in) :: field(*)
    end function

    integer(c_int) function c_matrix_set_field_near_null_space(A, field, count, vectors) &
      bind(C, name='krait_matrix_set_field_near_null_space')
      import
      type(c_ptr), value :: A
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: count
      type(krait_array), intent(in) :: vectors(*)
    end function

    integer(c_int) function c_matrix_set_discrete_gradient(A, G, coordinates) &
      bind(C, name='krait_matrix_set_discrete_gradient')
      import
      type(c_ptr), value :: A, G
      type(krait_array), value :: coordinates
    end function

    integer(c_int) function c_matrix_set_prolongations(A, count, prolongations, restrictions) &
      bind(C, name='krait_matrix_set_prolongations')
      import
      type(c_ptr), value :: A, prolongations, restrictions
      integer(c_int), value :: count
    end function

    integer(c_int) function c_matrix_set_fields(A, count, fields) bind(C, name='krait_matrix_set_fields')
      import
      type(c_ptr), value :: A
      integer(c_int), value :: count
      type(c_field), intent(in) :: fields(*)
    end function

    integer(c_int) function c_matrix_apply(A, x, y) bind(C, name='krait_matrix_apply')
      import
      type(c_ptr), value :: A
      type(krait_array), value :: x, y
    end function

    integer(c_int) function c_matrix_write(A, path) bind(C, name='krait_matrix_write')
      import
      type(c_ptr), value :: A
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function c_matrix_read_rhs(A, path, b) bind(C, name='krait_matrix_read_rhs')
      import
      type(c_ptr), value :: A
      character(kind=c_char), intent(in) :: path(*)
      type(krait_array), value :: b
    end function

    integer(c_int) function c_matrix_write_solution(A, path, x) bind(C, name='krait_matrix_write_solution')
      import
      type(c_ptr), value :: A
      character(kind=c_char), intent(in) :: path(*)
      type(krait_array), value :: x
    end function

    integer(c_int) function c_solver_create(A, defaults, prefix, solver) bind(C, name='krait_solver_create')
      import
      type(c_ptr), value :: A
      character(kind=c_char), intent(in) :: defaults(*), prefix(*)
      type(c_ptr), intent(out) :: solver
    end function

    subroutine c_solver_destroy(solver) bind(C, name='krait_solver_destroy')
      import
      type(c_ptr), value :: solver
    end subroutine

    integer(c_int) function c_solver_set_options(solver, options) bind(C, name='krait_solver_set_options')
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: options(*)
    end function

    integer(c_int) function c_solver_set_preconditioner(solver, M) bind(C, name='krait_solver_set_preconditioner')
      import
      type(c_ptr), value :: solver, M
    end function

    integer(c_int) function c_solver_set_preconditioner_matrix(solver, P) &
        bind(C, name='krait_solver_set_preconditioner_matrix')
      import
      type(c_ptr), value :: solver, P
    end function

    type(c_ptr) function c_reason_name(reason) bind(C, name='krait_reason_name')
      import
      integer(c_int), value :: reason
    end function

    integer(c_int) function c_solver_set_monitor(solver, monitor, data) bind(C, name='krait_solver_set_monitor')
      import
      type(c_ptr), value :: solver, data
      type(c_funptr), value :: monitor
    end function

    integer(c_int) function c_solver_set_stopping_test(solver, test, data) &
        bind(C, name='krait_solver_set_stopping_test')
      import
      type(c_ptr), value :: solver, data
      type(c_funptr), value :: test
    end function

    integer(c_int) function c_solver_set_up(solver) bind(C, name='krait_solver_set_up')
      import
      type(c_ptr), value :: solver
    end function

    integer(c_int) function c_solver_solve(solver, b, x) bind(C, name='krait_solver_solve')
      import
      type(c_ptr), value :: solver
      type(krait_array), value :: b, x
    end function

    integer(c_int) function c_solver_solve_several(solver, count, b, x) bind(C, name='krait_solver_solve_several')
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: count
      type(krait_array), intent(in) :: b(*), x(*)
    end function

    integer(c_int) function c_solver_solve_transpose(solver, b, x) bind(C, name='krait_solver_solve_transpose')
      import
      type(c_ptr), value :: solver
      type(krait_array), value :: b, x
    end function

    integer(c_int) function c_solver_solve_adjoint(solver, b, x) bind(C, name='krait_solver_solve_adjoint')
      import
      type(c_ptr), value :: solver
      type(krait_array), value :: b, x
    end function

    type(c_ptr) function c_solver_result(solver, which) bind(C, name='krait_solver_result')
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: which
    end function

    integer(c_int) function c_solver_view(solver, text) bind(C, name='krait_solver_view')
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: text
    end function
  end interface
end module
