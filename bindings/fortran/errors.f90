! How a failure reaches the program.
!
! Some faults show only in Fortran, such as an array's shape, and perhaps on one rank only. Such an array goes to C with
! a negative size that stands for the fault. bindings/c/arrays.cpp has its words, and refuses it on every rank.
module krait_errors
  use krait_arguments
  use krait_c_interface
  use krait_constants
  implicit none
  private
  public :: krait_message, report, refused
  public :: not_contiguous, misshapen_block, misshapen_coordinates, unequal_columns, misshapen_nodes

  integer, parameter :: not_contiguous = -1001, misshapen_block = -1002, misshapen_coordinates = -1003, &
                        unequal_columns = -1004, misshapen_nodes = -1005

contains

  ! Hands the status to a caller who asks for it. Otherwise a failure ends the job.
  subroutine report(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(:), allocatable :: message
    if (present(stat)) then
      stat = status
    else if (status /= KRAIT_SUCCESS) then
      message = krait_message()
      error stop message
    end if
  end subroutine

  ! The array, marked with a fault.
  pure elemental type(krait_array) function refused(array, fault)
    type(krait_array), intent(in) :: array
    integer, intent(in) :: fault
    refused = krait_array(c_null_ptr, fault, array%type, array%space)
  end function

  function krait_message() result(message)
    character(:), allocatable :: message
    message = fortran_string(c_message())
  end function
end module
