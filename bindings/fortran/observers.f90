! The program's monitor and stopping test, as C calls them.
module krait_observers
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: krait_monitor, monitor_procedure, held_monitor, call_monitor
  public :: krait_stopping_test, test_procedure, held_test, call_test

  type, abstract :: krait_monitor
  contains
    procedure(monitor_binding), deferred :: observe
  end type

  type, abstract :: krait_stopping_test
  contains
    procedure(test_binding), deferred :: decide
  end type

  abstract interface
    subroutine monitor_binding(self, iteration, norm, stat)
      import
      class(krait_monitor), intent(inout) :: self
      integer, intent(in) :: iteration
      real(c_double), intent(in) :: norm
      integer, intent(out) :: stat
    end subroutine

    subroutine monitor_procedure(iteration, norm, stat)
      import
      integer, intent(in) :: iteration
      real(c_double), intent(in) :: norm
      integer, intent(out) :: stat
    end subroutine

    subroutine test_binding(self, iteration, norm, reason)
      import
      class(krait_stopping_test), intent(inout) :: self
      integer, intent(in) :: iteration
      real(c_double), intent(in) :: norm
      integer, intent(out) :: reason
    end subroutine

    subroutine test_procedure(iteration, norm, reason)
      import
      integer, intent(in) :: iteration
      real(c_double), intent(in) :: norm
      integer, intent(out) :: reason
    end subroutine
  end interface

  ! Each holds one of the two, or none.
  type :: held_monitor
    class(krait_monitor), pointer :: object => null()
    procedure(monitor_procedure), pointer, nopass :: routine => null()
  end type

  type :: held_test
    class(krait_stopping_test), pointer :: object => null()
    procedure(test_procedure), pointer, nopass :: routine => null()
  end type

contains

  recursive integer(c_int) function call_monitor(iteration, norm, data) result(stat) bind(C, name='')
    integer(c_int), value :: iteration
    real(c_double), value :: norm
    type(c_ptr), value :: data
    type(held_monitor), pointer :: monitor
    call c_f_pointer(data, monitor)
    if (associated(monitor%object)) then
      call monitor%object%observe(iteration, norm, stat)
    else
      call monitor%routine(iteration, norm, stat)
    end if
  end function

  recursive integer(c_int) function call_test(iteration, norm, data) result(reason) bind(C, name='')
    integer(c_int), value :: iteration
    real(c_double), value :: norm
    type(c_ptr), value :: data
    type(held_test), pointer :: test
    call c_f_pointer(data, test)
    if (associated(test%object)) then
      call test%object%decide(iteration, norm, reason)
    else
      call test%routine(iteration, norm, reason)
    end if
  end function
end module
