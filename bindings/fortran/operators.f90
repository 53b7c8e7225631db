! The program's own y = A x, as C calls it.
!
! Callback objects arrive as targets, never as intent(in) pointers: gfortran's optimiser takes those to be forgotten
! once the call returns.
module krait_operators
  use krait_c_interface
  implicit none
  private
  public :: krait_operator, operator_procedure, shared_operator, share, release, apply_operator

  type, abstract :: krait_operator
  contains
    procedure(operator_binding), deferred :: apply
  end type

  abstract interface
    subroutine operator_binding(self, x, y, stat)
      import
      class(krait_operator), intent(inout) :: self
      type(krait_array), intent(in) :: x, y
      integer, intent(out) :: stat
    end subroutine

    subroutine operator_procedure(x, y, stat)
      import
      type(krait_array), intent(in) :: x, y
      integer, intent(out) :: stat
    end subroutine
  end interface

  ! Holds one of the three. A matrix and its solvers end in any order, so the last of these owners frees it.
  type :: shared_operator
    class(krait_operator), pointer :: object => null()
    procedure(operator_procedure), pointer, nopass :: routine => null()
    class(krait_operator), allocatable :: adapter  ! To a callback that takes Fortran arrays.
    integer :: owners = 1
  end type

contains

  subroutine share(shared)
    type(shared_operator), intent(inout) :: shared
    shared%owners = shared%owners + 1
  end subroutine

  subroutine release(shared)
    type(shared_operator), pointer, intent(inout) :: shared
    if (.not. associated(shared)) return
    shared%owners = shared%owners - 1
    if (shared%owners == 0) deallocate (shared)
    shared => null()
  end subroutine

  recursive integer(c_int) function apply_operator(x, y, data) result(stat) bind(C, name='')
    type(krait_array), value :: x, y
    type(c_ptr), value :: data
    type(shared_operator), pointer :: shared
    call c_f_pointer(data, shared)
    if (allocated(shared%adapter)) then
      call shared%adapter%apply(x, y, stat)
    else if (associated(shared%object)) then
      call shared%object%apply(x, y, stat)
    else
      call shared%routine(x, y, stat)
    end if
  end function
end module
