! The body of a module: the calls that take indices of index_kind, whose number in C is entry_type, and no values.
  use krait_arguments
  use krait_assembly
  use krait_c_interface
  use krait_constants
  use krait_contexts
  use krait_errors
  use krait_matrices, only: krait_matrix, krait_matrix_submatrix
  implicit none
  private
  public :: krait_host_array, krait_context_split, krait_matrix_set_coo_pattern, krait_matrix_submatrix

  interface krait_host_array
    module procedure host_array
  end interface
  interface krait_context_split
    module procedure split
  end interface
  interface krait_matrix_set_coo_pattern
    module procedure set_coo_pattern
  end interface
  interface krait_matrix_submatrix
    module procedure submatrix
  end interface

contains

#define ENTRY integer(index_kind)
#include "host_array.inc.f90"
#undef ENTRY

  subroutine split(context, rows, first_row, local_rows, block_size, stat)
    type(krait_context), intent(in) :: context
    integer(index_kind), intent(in) :: rows
    integer(index_kind), intent(out) :: first_row
    integer, intent(out) :: local_rows
    integer, intent(in), optional :: block_size
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: before, owned
    before = 0
    owned = 0
    call report(c_context_split(context_handle(context), int(rows, c_int64_t), value_or(block_size, 1), before, &
                                owned), stat)
    first_row = int(before + 1, index_kind)
    local_rows = int(owned)
  end subroutine

  subroutine set_coo_pattern(A, rows, columns, stat)
    type(krait_matrix), intent(inout) :: A
    integer(index_kind), intent(in), contiguous, target :: rows(:), columns(:)
    integer, intent(out), optional :: stat
    call krait_matrix_set_coo_pattern(A, host_array(rows), host_array(columns), stat)
  end subroutine

  subroutine submatrix(A, rows, columns, part, block_size, stat)
    type(krait_matrix), intent(in) :: A
    integer(index_kind), intent(in), contiguous, target :: rows(:), columns(:)
    type(krait_matrix), intent(out) :: part
    integer, intent(in), optional :: block_size
    integer, intent(out), optional :: stat
    call krait_matrix_submatrix(A, host_array(rows), host_array(columns), part, block_size, stat)
  end subroutine
