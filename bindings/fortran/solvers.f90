! Solvers.
module krait_solvers
  use krait_arguments
  use krait_c_interface
  use krait_constants
  use krait_errors
  use krait_matrices, only: krait_matrix, matrix_handle, operator_of
  use krait_observers
  use krait_operators
  use krait_results
  implicit none
  private
  public :: krait_solver, krait_solver_create, krait_solver_destroy, krait_solver_set_options
  public :: krait_solver_set_preconditioner, krait_solver_set_preconditioner_matrix, krait_solver_set_monitor
  public :: krait_solver_set_stopping_test, krait_solver_set_up, krait_solver_solve, krait_solver_result
  public :: krait_solver_solve_transpose, krait_solver_solve_adjoint, krait_solver_view

  type :: held_operator
    type(shared_operator), pointer :: shared
  end type

  ! All that C may call back. It stays at one address, wherever the program copies the solver to.
  type :: callback_set
    type(held_operator), allocatable :: operators(:)
    type(held_monitor) :: monitor
    type(held_test) :: test
  end type

  type :: krait_solver
    private
    type(c_ptr) :: handle = c_null_ptr
    type(callback_set), pointer :: callbacks => null()
  end type

  interface krait_solver_set_monitor
    module procedure set_monitor_object, set_monitor_procedure, remove_monitor
  end interface
  interface krait_solver_set_stopping_test
    module procedure set_test_object, set_test_procedure, remove_test
  end interface
  interface krait_solver_solve
    module procedure solve, solve_several
  end interface
  interface krait_solver_solve_transpose
    module procedure solve_transpose
  end interface
  interface krait_solver_solve_adjoint
    module procedure solve_adjoint
  end interface

contains

  subroutine krait_solver_create(solver, A, defaults, prefix, stat)
    type(krait_solver), intent(out) :: solver
    type(krait_matrix), intent(in) :: A
    character(*), intent(in), optional :: defaults, prefix
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = c_solver_create(matrix_handle(A), c_string(defaults), c_string(prefix), solver%handle)
    if (status == KRAIT_SUCCESS) then
      allocate (solver%callbacks)
      allocate (solver%callbacks%operators(0))
      call keep_operator(solver%callbacks, A)
    end if
    call report(status, stat)
  end subroutine

  ! Until the solver ends, since a reused preconditioner may call an operator that has been replaced.
  subroutine keep_operator(callbacks, A)
    type(callback_set), intent(inout) :: callbacks
    type(krait_matrix), intent(in) :: A
    type(held_operator) :: held
    integer :: i
    held%shared => operator_of(A)
    if (.not. associated(held%shared)) return
    do i = 1, size(callbacks%operators)
      if (associated(callbacks%operators(i)%shared, held%shared)) return
    end do
    call share(held%shared)
    callbacks%operators = [callbacks%operators, held]
  end subroutine

  subroutine krait_solver_destroy(solver)
    type(krait_solver), intent(inout) :: solver
    integer :: i
    if (.not. c_associated(solver%handle)) return
    call c_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
    do i = 1, size(solver%callbacks%operators)
      call release(solver%callbacks%operators(i)%shared)
    end do
    deallocate (solver%callbacks)
  end subroutine

  subroutine krait_solver_set_options(solver, options, stat)
    type(krait_solver), intent(inout) :: solver
    character(*), intent(in) :: options
    integer, intent(out), optional :: stat
    call report(c_solver_set_options(solver%handle, c_string(options)), stat)
  end subroutine

  subroutine krait_solver_set_preconditioner(solver, M, stat)
    type(krait_solver), intent(inout) :: solver
    type(krait_matrix), intent(in) :: M
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = c_solver_set_preconditioner(solver%handle, matrix_handle(M))
    if (status == KRAIT_SUCCESS) call keep_operator(solver%callbacks, M)
    call report(status, stat)
  end subroutine

  subroutine krait_solver_set_preconditioner_matrix(solver, P, stat)
    type(krait_solver), intent(inout) :: solver
    type(krait_matrix), intent(in) :: P
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = c_solver_set_preconditioner_matrix(solver%handle, matrix_handle(P))
    if (status == KRAIT_SUCCESS) call keep_operator(solver%callbacks, P)
    call report(status, stat)
  end subroutine

  subroutine set_monitor_object(solver, monitor, stat)
    type(krait_solver), intent(inout) :: solver
    class(krait_monitor), intent(inout), target :: monitor
    integer, intent(out), optional :: stat
    type(held_monitor) :: held
    held%object => monitor
    call hold_monitor(solver, held, stat)
  end subroutine

  subroutine set_monitor_procedure(solver, monitor, stat)
    type(krait_solver), intent(inout) :: solver
    procedure(monitor_procedure) :: monitor
    integer, intent(out), optional :: stat
    type(held_monitor) :: held
    held%routine => monitor
    call hold_monitor(solver, held, stat)
  end subroutine

  subroutine remove_monitor(solver, stat)
    type(krait_solver), intent(inout) :: solver
    integer, intent(out), optional :: stat
    call hold_monitor(solver, held_monitor(), stat)
  end subroutine

  subroutine hold_monitor(solver, held, stat)
    type(krait_solver), intent(inout) :: solver
    type(held_monitor), intent(in) :: held
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    if (c_associated(solver%handle) .and. (associated(held%object) .or. associated(held%routine))) then
      status = c_solver_set_monitor(solver%handle, c_funloc(call_monitor), c_loc(solver%callbacks%monitor))
    else
      status = c_solver_set_monitor(solver%handle, c_null_funptr, c_null_ptr)
    end if
    if (status == KRAIT_SUCCESS) solver%callbacks%monitor = held
    call report(status, stat)
  end subroutine

  subroutine set_test_object(solver, test, stat)
    type(krait_solver), intent(inout) :: solver
    class(krait_stopping_test), intent(inout), target :: test
    integer, intent(out), optional :: stat
    type(held_test) :: held
    held%object => test
    call hold_test(solver, held, stat)
  end subroutine

  subroutine set_test_procedure(solver, test, stat)
    type(krait_solver), intent(inout) :: solver
    procedure(test_procedure) :: test
    integer, intent(out), optional :: stat
    type(held_test) :: held
    held%routine => test
    call hold_test(solver, held, stat)
  end subroutine

  subroutine remove_test(solver, stat)
    type(krait_solver), intent(inout) :: solver
    integer, intent(out), optional :: stat
    call hold_test(solver, held_test(), stat)
  end subroutine

  subroutine hold_test(solver, held, stat)
    type(krait_solver), intent(inout) :: solver
    type(held_test), intent(in) :: held
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    if (c_associated(solver%handle) .and. (associated(held%object) .or. associated(held%routine))) then
      status = c_solver_set_stopping_test(solver%handle, c_funloc(call_test), c_loc(solver%callbacks%test))
    else
      status = c_solver_set_stopping_test(solver%handle, c_null_funptr, c_null_ptr)
    end if
    if (status == KRAIT_SUCCESS) solver%callbacks%test = held
    call report(status, stat)
  end subroutine

  ! The calls that may run a callback are recursive, since it may use another solver.
  recursive subroutine krait_solver_set_up(solver, stat)
    type(krait_solver), intent(inout) :: solver
    integer, intent(out), optional :: stat
    call report(c_solver_set_up(solver%handle), stat)
  end subroutine

  recursive subroutine solve(solver, b, x, stat)
    type(krait_solver), intent(inout) :: solver
    type(krait_array), intent(in), target :: b, x
    integer, intent(out), optional :: stat
    call report(c_solver_solve(solver%handle, b, x), stat)
  end subroutine

  recursive subroutine solve_transpose(solver, b, x, stat)
    type(krait_solver), intent(inout) :: solver
    type(krait_array), intent(in), target :: b, x
    integer, intent(out), optional :: stat
    call report(c_solver_solve_transpose(solver%handle, b, x), stat)
  end subroutine

  recursive subroutine solve_adjoint(solver, b, x, stat)
    type(krait_solver), intent(inout) :: solver
    type(krait_array), intent(in), target :: b, x
    integer, intent(out), optional :: stat
    call report(c_solver_solve_adjoint(solver%handle, b, x), stat)
  end subroutine

  recursive subroutine solve_several(solver, b, x, stat)
    type(krait_solver), intent(inout) :: solver
    type(krait_array), intent(in), target :: b(:), x(:)
    integer, intent(out), optional :: stat
    type(krait_array) :: faulty(max(size(b), 1))
    if (size(x) == size(b)) then
      call report(c_solver_solve_several(solver%handle, size(b), b, x), stat)
    else
      faulty = krait_array(c_null_ptr, unequal_columns, KRAIT_DOUBLE, KRAIT_HOST)
      call report(c_solver_solve_several(solver%handle, size(faulty), faulty, faulty), stat)
    end if
  end subroutine

  recursive subroutine krait_solver_view(solver, text, stat)
    type(krait_solver), intent(inout) :: solver
    character(:), allocatable, intent(out) :: text
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    integer(c_int) :: status
    status = c_solver_view(solver%handle, address)
    text = ''
    if (status == KRAIT_SUCCESS) text = fortran_string(address)
    call report(status, stat)
  end subroutine

  type(krait_result) function krait_solver_result(solver, which)
    type(krait_solver), intent(in) :: solver
    integer, intent(in), optional :: which
    krait_solver_result = result_at(c_solver_result(solver%handle, value_or(which, 1) - 1))
  end function
end module
