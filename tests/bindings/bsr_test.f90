! Block CSR arrays, through the Fortran module.
program bsr_test
  use, intrinsic :: iso_fortran_env
  use krait
  implicit none

  integer, parameter :: offsets(3) = [1, 3, 4], columns(3) = [2, 1, 2]
  type(krait_context) :: context
  type(krait_matrix) :: A
  real(real64) :: values(12)
  integer :: i, stat

  values = [(i, i=1, 12)]
  call krait_context_create(context)
  call krait_matrix_create(A, context, KRAIT_DOUBLE, 4, block_size=2)

  call krait_matrix_set_bsr(A, offsets, columns, values)
  call check_product([3175, 4286, 11900, 13000], 'the default order')
  call krait_matrix_set_values(A, 2*values)
  call check_product(2*[3175, 4286, 11900, 13000], 'new values')
  call krait_matrix_set_bsr(A, int(offsets, int64), int(columns, int64), values, order=KRAIT_ROW_MAJOR)
  call check_product([2165, 4387, 10900, 13100], 'row-major blocks')

  call krait_matrix_set_bsr(A, offsets, columns + 1, values, KRAIT_COLUMN_MAJOR, stat)
  if (stat /= KRAIT_INVALID_INPUT) error stop 'a column out of range was accepted'
  if (index(krait_message(), 'block row 1: block column 3') == 0) error stop 'the message misses the cause'
  call check_product([2165, 4387, 10900, 13100], 'a refused call')

  call krait_matrix_destroy(A)
  call krait_context_destroy(context)

contains

  subroutine check_product(expected, what)
    integer, intent(in) :: expected(4)
    character(*), intent(in) :: what
    real(real64) :: y(4)
    call krait_matrix_apply(A, real([1, 10, 100, 1000], real64), y)
    if (any(nint(y) /= expected)) error stop 'the product is wrong after ' // what
  end subroutine

end program
