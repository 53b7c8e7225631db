! The body of a module: the calls that take indices of index_kind together with values of one SCALAR type.
  use krait_assembly
  use krait_c_interface
  use krait_contexts
  use krait_errors
  use krait_int32_indices, only: krait_host_array
  use krait_int64_indices, only: krait_host_array
  use krait_matrices
  use VECTORS_MODULE, only: krait_host_array
  implicit none
  private
  public :: krait_matrix_borrow_csr, krait_matrix_set_csr, krait_matrix_set_block, krait_matrix_add_block
  public :: krait_matrix_zero_rows, krait_matrix_zero_rows_and_columns, krait_matrix_set_bsr

  interface krait_matrix_borrow_csr
    module procedure borrow_csr
  end interface
  interface krait_matrix_set_csr
    module procedure set_csr
  end interface
  interface krait_matrix_set_bsr
    module procedure set_bsr
  end interface
  interface krait_matrix_set_block
    module procedure set_block
  end interface
  interface krait_matrix_add_block
    module procedure add_block
  end interface
  interface krait_matrix_zero_rows
    module procedure zero_rows
  end interface
  interface krait_matrix_zero_rows_and_columns
    module procedure zero_rows_and_columns
  end interface

contains

  ! As pointers, the arguments cannot be temporary copies, and the compiler demands that they be targets.
  subroutine borrow_csr(A, context, offsets, columns, values, local_columns, block_size, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    integer(index_kind), pointer, intent(in) :: offsets(:), columns(:)
    SCALAR, pointer, intent(in) :: values(:)
    integer, intent(in), optional :: local_columns, block_size
    integer, intent(out), optional :: stat
    call krait_matrix_borrow_csr(A, context, krait_host_array(offsets), krait_host_array(columns), &
                                 krait_host_array(values), local_columns, block_size, stat)
  end subroutine

  subroutine set_csr(A, offsets, columns, values, stat)
    type(krait_matrix), intent(inout) :: A
    integer(index_kind), intent(in), contiguous, target :: offsets(:), columns(:)
    SCALAR, intent(in), contiguous, target :: values(:)
    integer, intent(out), optional :: stat
    call krait_matrix_set_csr(A, krait_host_array(offsets), krait_host_array(columns), krait_host_array(values), stat)
  end subroutine

  subroutine set_bsr(A, offsets, columns, values, order, stat)
    type(krait_matrix), intent(inout) :: A
    integer(index_kind), intent(in), contiguous, target :: offsets(:), columns(:)
    SCALAR, intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: order
    integer, intent(out), optional :: stat
    call krait_matrix_set_bsr(A, krait_host_array(offsets), krait_host_array(columns), krait_host_array(values), &
                              order, stat)
  end subroutine

  subroutine set_block(A, rows, columns, block, stat)
    type(krait_matrix), intent(inout) :: A
    integer(index_kind), intent(in), contiguous :: rows(:), columns(:)
    SCALAR, intent(in) :: block(:, :)
    integer, intent(out), optional :: stat
    call note_block(c_matrix_set_block, A, rows, columns, block, stat)
  end subroutine

  subroutine add_block(A, rows, columns, block, stat)
    type(krait_matrix), intent(inout) :: A
    integer(index_kind), intent(in), contiguous :: rows(:), columns(:)
    SCALAR, intent(in) :: block(:, :)
    integer, intent(out), optional :: stat
    call note_block(c_matrix_add_block, A, rows, columns, block, stat)
  end subroutine

  subroutine note_block(note, A, rows, columns, block, stat)
    procedure(c_matrix_set_block) :: note
    type(krait_matrix), intent(inout) :: A
    integer(index_kind), intent(in), contiguous, target :: rows(:), columns(:)
    SCALAR, intent(in) :: block(:, :)
    integer, intent(out), optional :: stat
    SCALAR, target :: row_major(size(block))
    type(krait_array) :: values
    integer :: i, width

    width = size(block, 2)
    do i = 1, size(block, 1)
      row_major((i - 1) * width + 1:i * width) = block(i, :)
    end do
    values = krait_host_array(row_major)
    if (size(block, 1) /= size(rows) .or. width /= size(columns)) values = refused(values, misshapen_block)
    call report(note(matrix_handle(A), krait_host_array(rows), krait_host_array(columns), values), stat)
  end subroutine

  subroutine zero_rows(A, rows, x, b, stat)
    type(krait_matrix), intent(inout) :: A
    integer(index_kind), intent(in), contiguous, target :: rows(:)
    SCALAR, intent(in), contiguous, target :: x(:)
    SCALAR, intent(inout), contiguous, target :: b(:)
    integer, intent(out), optional :: stat
    call krait_matrix_zero_rows(A, krait_host_array(rows), krait_host_array(x), krait_host_array(b), stat)
  end subroutine

  subroutine zero_rows_and_columns(A, rows, x, b, stat)
    type(krait_matrix), intent(inout) :: A
    integer(index_kind), intent(in), contiguous, target :: rows(:)
    SCALAR, intent(in), contiguous, target :: x(:)
    SCALAR, intent(inout), contiguous, target :: b(:)
    integer, intent(out), optional :: stat
    call krait_matrix_zero_rows_and_columns(A, krait_host_array(rows), krait_host_array(x), krait_host_array(b), stat)
  end subroutine
