! Makes matrices and uses them. assembly.f90 fills them.
module krait_matrices
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_arguments
  use krait_c_interface
  use krait_constants
  use krait_contexts
  use krait_errors
  use krait_operators
  implicit none
  private
  public :: krait_matrix, krait_shape, matrix_handle, operator_of, from_shared_operator
  public :: krait_matrix_create, krait_matrix_borrow_csr, krait_matrix_read, krait_matrix_from_function
  public :: krait_matrix_destroy, krait_matrix_shape, krait_matrix_apply, krait_matrix_write, krait_matrix_read_rhs
  public :: krait_matrix_write_solution, krait_matrix_submatrix

  integer(c_int), parameter :: index_base = 1

  type :: krait_matrix
    private
    type(c_ptr) :: handle = c_null_ptr
    type(shared_operator), pointer :: shared => null()  ! If it is matrix-free.
  end type

  type :: krait_shape
    integer(int64) :: rows = 0, columns = 0, first_row = 0, first_column = 0
    integer :: local_rows = 0, local_columns = 0, block_size = 0, scalar = 0
  end type

  interface krait_matrix_borrow_csr
    module procedure borrow_csr
  end interface
  interface krait_matrix_from_function
    module procedure from_object, from_procedure
  end interface
  interface krait_matrix_submatrix
    module procedure submatrix
  end interface
  interface krait_matrix_apply
    module procedure apply_matrix
  end interface
  interface krait_matrix_read_rhs
    module procedure read_rhs
  end interface
  interface krait_matrix_write_solution
    module procedure write_solution
  end interface

contains

  type(c_ptr) function matrix_handle(A)
    type(krait_matrix), intent(in) :: A
    matrix_handle = A%handle
  end function

  function operator_of(A) result(shared)
    type(krait_matrix), intent(in) :: A
    type(shared_operator), pointer :: shared
    shared => A%shared
  end function

  subroutine krait_matrix_create(A, context, scalar, local_rows, local_columns, block_size, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    integer, intent(in) :: scalar, local_rows
    integer, intent(in), optional :: local_columns, block_size
    integer, intent(out), optional :: stat
    call report(c_matrix_create(context_handle(context), scalar, int(local_rows, c_int64_t), &
                                int(value_or(local_columns, local_rows), c_int64_t), value_or(block_size, 1), &
                                index_base, A%handle), stat)
  end subroutine

  subroutine borrow_csr(A, context, offsets, columns, values, local_columns, block_size, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    type(krait_array), intent(in), target :: offsets, columns, values
    integer, intent(in), optional :: local_columns, block_size
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: owned_columns
    owned_columns = offsets%size - 1
    if (present(local_columns)) owned_columns = local_columns
    call report(c_matrix_borrow_csr(context_handle(context), offsets, columns, values, owned_columns, &
                                    value_or(block_size, 1), index_base, A%handle), stat)
  end subroutine

  subroutine krait_matrix_read(A, context, scalar, path, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    integer, intent(in) :: scalar
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    call report(c_matrix_read(context_handle(context), scalar, c_string(path), index_base, A%handle), stat)
  end subroutine

  subroutine from_object(A, context, mold, apply, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    type(krait_array), intent(in) :: mold
    class(krait_operator), intent(inout), target :: apply
    integer, intent(out), optional :: stat
    type(shared_operator), pointer :: shared
    allocate (shared)
    shared%object => apply
    call from_shared_operator(A, context, mold, shared, stat)
  end subroutine

  subroutine from_procedure(A, context, mold, apply, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    type(krait_array), intent(in) :: mold
    procedure(operator_procedure) :: apply
    integer, intent(out), optional :: stat
    type(shared_operator), pointer :: shared
    allocate (shared)
    shared%routine => apply
    call from_shared_operator(A, context, mold, shared, stat)
  end subroutine

  ! The matrix becomes its owner.
  subroutine from_shared_operator(A, context, mold, shared, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    type(krait_array), intent(in) :: mold
    type(shared_operator), pointer, intent(in) :: shared
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    A%shared => shared
    status = c_matrix_from_function(context_handle(context), mold%type, mold%size, mold%space, &
                                    c_funloc(apply_operator), c_loc(shared), A%handle)
    if (status /= KRAIT_SUCCESS) call release(A%shared)
    call report(status, stat)
  end subroutine

  subroutine krait_matrix_destroy(A)
    type(krait_matrix), intent(inout) :: A
    call c_matrix_destroy(A%handle)
    call release(A%shared)
    A%handle = c_null_ptr
  end subroutine

  type(krait_shape) function krait_matrix_shape(A)
    type(krait_matrix), intent(in) :: A
    type(c_shape), pointer :: given
    krait_matrix_shape = krait_shape()
    if (.not. c_associated(A%handle)) return
    call c_f_pointer(c_matrix_shape(A%handle), given)
    ! C counts from 0 in a matrix-free operator.
    krait_matrix_shape = krait_shape(rows=given%rows, columns=given%columns, &
                                     first_row=given%first_row - given%index_base + index_base, &
                                     first_column=given%first_column - given%index_base + index_base, &
                                     local_rows=int(given%local_rows), local_columns=int(given%local_columns), &
                                     block_size=given%block_size, scalar=given%scalar)
  end function

  recursive subroutine apply_matrix(A, x, y, stat)
    type(krait_matrix), intent(in) :: A
    type(krait_array), intent(in), target :: x, y
    integer, intent(out), optional :: stat
    call report(c_matrix_apply(A%handle, x, y), stat)
  end subroutine

  subroutine submatrix(A, rows, columns, part, block_size, stat)
    type(krait_matrix), intent(in) :: A
    type(krait_array), intent(in), target :: rows, columns
    type(krait_matrix), intent(out) :: part
    integer, intent(in), optional :: block_size
    integer, intent(out), optional :: stat
    call report(c_matrix_submatrix(A%handle, rows, columns, value_or(block_size, 1), part%handle), stat)
  end subroutine

  subroutine krait_matrix_write(A, path, stat)
    type(krait_matrix), intent(in) :: A
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    call report(c_matrix_write(A%handle, c_string(path)), stat)
  end subroutine

  subroutine read_rhs(A, path, b, stat)
    type(krait_matrix), intent(in) :: A
    character(*), intent(in) :: path
    type(krait_array), intent(in), target :: b
    integer, intent(out), optional :: stat
    call report(c_matrix_read_rhs(A%handle, c_string(path), b), stat)
  end subroutine

  subroutine write_solution(A, path, x, stat)
    type(krait_matrix), intent(in) :: A
    character(*), intent(in) :: path
    type(krait_array), intent(in), target :: x
    integer, intent(out), optional :: stat
    call report(c_matrix_write_solution(A%handle, c_string(path), x), stat)
  end subroutine
end module
