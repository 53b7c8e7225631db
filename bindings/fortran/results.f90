! The outcome of a solve, as a value.
module krait_results
  use krait_arguments
  use krait_c_interface
  use krait_constants
  implicit none
  private
  public :: krait_result, result_at, krait_reason_name

  type :: krait_result
    logical :: converged = .false., true_residual_met = .false.
    integer :: reason = KRAIT_ITERATING, iterations = 0
    real(c_double) :: residual_norm = huge(1.0_c_double), relative_residual = huge(1.0_c_double)
    real(c_double), allocatable :: residual_history(:)
    character(:), allocatable :: explanation, options
    real(c_double) :: scaled_residual = huge(1.0_c_double)
  end type

contains

  ! A copy of C's record, which may be null.
  type(krait_result) function result_at(address) result(copy)
    type(c_ptr), intent(in) :: address
    type(c_result), pointer :: record
    real(c_double), pointer :: history(:)

    allocate (copy%residual_history(0))
    if (.not. c_associated(address)) then
      copy%explanation = 'There is no result: the latest solve had an error, or no such right-hand side.'
      copy%options = ''
      return
    end if
    call c_f_pointer(address, record)
    copy%converged = record%converged /= 0
    copy%true_residual_met = record%true_residual_met /= 0
    copy%reason = record%reason
    copy%iterations = record%iterations
    copy%residual_norm = record%residual_norm
    copy%relative_residual = record%relative_residual
    copy%scaled_residual = record%scaled_residual
    copy%explanation = fortran_string(record%explanation)
    copy%options = fortran_string(record%options)
    if (record%history_size > 0) then
      call c_f_pointer(record%residual_history, history, [record%history_size])
      copy%residual_history = history
    end if
  end function

  function krait_reason_name(reason) result(name)
    integer, intent(in) :: reason
    character(:), allocatable :: name
    name = fortran_string(c_reason_name(reason))
  end function
end module
