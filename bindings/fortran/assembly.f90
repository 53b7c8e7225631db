! Fills matrices.
module krait_assembly
  use krait_arguments, only: value_or
  use krait_c_interface
  use krait_constants, only: KRAIT_COLUMN_MAJOR
  use krait_errors
  use krait_matrices, only: krait_matrix, matrix_handle
  implicit none
  private
  public :: krait_matrix_set_csr, krait_matrix_set_coo_pattern, krait_matrix_set_values, krait_matrix_add_values
  public :: krait_matrix_values_changed, krait_matrix_assemble, krait_matrix_zero, krait_matrix_zero_rows
  public :: krait_matrix_zero_rows_and_columns, krait_matrix_set_bsr

  interface krait_matrix_set_csr
    module procedure set_csr
  end interface
  interface krait_matrix_set_bsr
    module procedure set_bsr
  end interface
  interface krait_matrix_set_coo_pattern
    module procedure set_coo_pattern
  end interface
  interface krait_matrix_set_values
    module procedure set_values
  end interface
  interface krait_matrix_add_values
    module procedure add_values
  end interface
  interface krait_matrix_zero_rows
    module procedure zero_rows
  end interface
  interface krait_matrix_zero_rows_and_columns
    module procedure zero_rows_and_columns
  end interface

contains

  subroutine set_csr(A, offsets, columns, values, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: offsets, columns, values
    integer, intent(out), optional :: stat
    call report(c_matrix_set_csr(matrix_handle(A), offsets, columns, values), stat)
  end subroutine

  subroutine set_bsr(A, offsets, columns, values, order, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: offsets, columns, values
    integer, intent(in), optional :: order
    integer, intent(out), optional :: stat
    call report(c_matrix_set_bsr(matrix_handle(A), offsets, columns, values, value_or(order, KRAIT_COLUMN_MAJOR)), stat)
  end subroutine

  subroutine set_coo_pattern(A, rows, columns, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: rows, columns
    integer, intent(out), optional :: stat
    call report(c_matrix_set_coo_pattern(matrix_handle(A), rows, columns), stat)
  end subroutine

  subroutine set_values(A, values, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: values
    integer, intent(out), optional :: stat
    call report(c_matrix_set_values(matrix_handle(A), values), stat)
  end subroutine

  subroutine add_values(A, values, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: values
    integer, intent(out), optional :: stat
    call report(c_matrix_add_values(matrix_handle(A), values), stat)
  end subroutine

  subroutine krait_matrix_values_changed(A, stat)
    type(krait_matrix), intent(inout) :: A
    integer, intent(out), optional :: stat
    call report(c_matrix_values_changed(matrix_handle(A)), stat)
  end subroutine

  subroutine krait_matrix_assemble(A, stat)
    type(krait_matrix), intent(inout) :: A
    integer, intent(out), optional :: stat
    call report(c_matrix_assemble(matrix_handle(A)), stat)
  end subroutine

  subroutine krait_matrix_zero(A, stat)
    type(krait_matrix), intent(inout) :: A
    integer, intent(out), optional :: stat
    call report(c_matrix_zero(matrix_handle(A)), stat)
  end subroutine

  subroutine zero_rows(A, rows, x, b, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: rows, x, b
    integer, intent(out), optional :: stat
    call report(c_matrix_zero_rows(matrix_handle(A), rows, x, b), stat)
  end subroutine

  subroutine zero_rows_and_columns(A, rows, x, b, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: rows, x, b
    integer, intent(out), optional :: stat
    call report(c_matrix_zero_rows_and_columns(matrix_handle(A), rows, x, b), stat)
  end subroutine
end module
