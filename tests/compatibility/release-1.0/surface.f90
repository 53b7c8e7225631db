! Uses every name and keyword of release 1.0's Fortran module. Later releases must pass it unchanged, so never edit it.
!
!   mpirun -n 1..3 surface WRITABLE_FOLDER

! The checks, and this rank's part of a tridiagonal system that is not symmetric.
module fixture
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env
  use krait
  implicit none

  integer, parameter :: n = 24
  real(real64), parameter :: stencil(-1:1) = [-1, 4, -2]
  type(krait_context) :: context
  character(1000) :: folder
  character(20) :: topic = ''
  integer :: failures = 0, stat, first, m
  logical :: is_last_rank
  integer(int32), allocatable, target :: own(:), offsets(:), rows(:), columns(:)
  integer(int64), allocatable, target :: own64(:), offsets64(:), rows64(:), columns64(:)
  real(real64), allocatable, target :: entries(:), singular_entries(:), exact(:), rhs(:)

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    failures = failures + 1
    write (error_unit, '(*(a))') 'FAILED: ', trim(topic), ': ', what, '; the latest message is: ', krait_message()
  end subroutine

  ! Of the latest call. It spoils stat, so that the next call must set it.
  subroutine succeeded(what)
    character(*), intent(in) :: what
    call check(stat == KRAIT_SUCCESS, what)
    stat = -1
  end subroutine

  subroutine failed(status, word, what)
    integer, intent(in) :: status
    character(*), intent(in) :: word, what
    call check(stat == status, 'the status of ' // what)
    call check(index(krait_message(), word) > 0, 'the message of ' // what)
    stat = -1
  end subroutine

  ! The last rank alone makes the mistake.
  integer function mistaken(right, wrong)
    integer, intent(in) :: right, wrong
    mistaken = merge(wrong, right, is_last_rank)
  end function

  elemental real(real64) function exact_at(row)
    integer, intent(in) :: row
    exact_at = merge(1 + mod(row, 3), 0, row >= 1 .and. row <= n)
  end function

  subroutine make_system()
    integer :: i, j
    call krait_context_split(context=context, rows=n, first_row=first, local_rows=m, block_size=2, stat=stat)
    call succeeded('split')
    own = [(i, i = first, first + m - 1)]
    offsets = [1]
    allocate (rows(0), columns(0))
    do i = first, first + m - 1
      do j = max(i - 1, 1), min(i + 1, n)
        rows = [rows, i]
        columns = [columns, j]
      end do
      offsets = [offsets, size(rows) + 1]
    end do
    own64 = own
    offsets64 = offsets
    rows64 = rows
    columns64 = columns
    entries = stencil(columns - rows)
    singular_entries = merge(merge(1, 2, rows == 1 .or. rows == n), -1, rows == columns)
    exact = exact_at(own)
    rhs = stencil(-1) * exact_at(own - 1) + stencil(0) * exact + stencil(1) * exact_at(own + 1)
  end subroutine
end module

#define ENTRY real(wp)
#define OPERATOR_TYPE krait_float_operator
module float_checks
  use fixture
  implicit none
  private
  public :: check_scalar
  integer, parameter :: wp = real32, scalar = KRAIT_FLOAT
  character(*), parameter :: scalar_name = 'float'
  ENTRY, parameter :: factor = 1.5_wp
#include "typed_checks.inc.f90"
end module
#undef ENTRY
#undef OPERATOR_TYPE

#define ENTRY real(wp)
#define OPERATOR_TYPE krait_double_operator
module double_checks
  use fixture
  implicit none
  private
  public :: check_scalar
  integer, parameter :: wp = real64, scalar = KRAIT_DOUBLE
  character(*), parameter :: scalar_name = 'double'
  ENTRY, parameter :: factor = 1.5_wp
#include "typed_checks.inc.f90"
end module
#undef ENTRY
#undef OPERATOR_TYPE

#define ENTRY complex(wp)
#define OPERATOR_TYPE krait_complex_float_operator
module complex_float_checks
  use fixture
  implicit none
  private
  public :: check_scalar
  integer, parameter :: wp = real32, scalar = KRAIT_COMPLEX_FLOAT
  character(*), parameter :: scalar_name = 'complex_float'
  ENTRY, parameter :: factor = (1.0_wp, 0.5_wp)
#include "typed_checks.inc.f90"
end module
#undef ENTRY
#undef OPERATOR_TYPE

#define ENTRY complex(wp)
#define OPERATOR_TYPE krait_complex_double_operator
module complex_double_checks
  use fixture
  implicit none
  private
  public :: check_scalar
  integer, parameter :: wp = real64, scalar = KRAIT_COMPLEX_DOUBLE
  character(*), parameter :: scalar_name = 'complex_double'
  ENTRY, parameter :: factor = (1.0_wp, 0.5_wp)
#include "typed_checks.inc.f90"
end module
#undef ENTRY
#undef OPERATOR_TYPE

! The calls on krait_arrays, and those that are the same for every scalar type.
module common_checks
  use fixture
  implicit none

  type, extends(krait_operator) :: view_scaling
    real(real64) :: by
  contains
    procedure :: apply => apply_view_scaling
  end type

  type, extends(krait_monitor) :: recorder
    integer :: earliest = huge(1), latest = -1
    real(real64) :: last_norm = -1
  contains
    procedure :: observe => record
  end type

  type, extends(krait_stopping_test) :: threshold
    real(real64) :: limit
  contains
    procedure :: decide => compare
  end type

contains

  subroutine check_constants()
    topic = 'constants'
    call check(all([KRAIT_SUCCESS, KRAIT_INVALID_INPUT, KRAIT_OUT_OF_MEMORY, KRAIT_NOT_CONVERGED, &
                    KRAIT_SYSTEM_ERROR] == [0, 1, 2, 3, 4]), 'statuses')
    call check(all([KRAIT_INT32, KRAIT_INT64, KRAIT_FLOAT, KRAIT_DOUBLE, KRAIT_COMPLEX_FLOAT, &
                    KRAIT_COMPLEX_DOUBLE] == [1, 2, 3, 4, 5, 6]), 'types')
    call check(KRAIT_HOST == 0 .and. KRAIT_DEVICE == 1 .and. KRAIT_ITERATING == 0, 'spaces')
    call check(index(krait_version(), '.') > 1, 'the version')
    call check_reason(KRAIT_CONVERGED_RTOL_NORMAL_EQUATIONS, 1, 'CONVERGED_RTOL_NORMAL_EQUATIONS')
    call check_reason(KRAIT_CONVERGED_RTOL, 2, 'CONVERGED_RTOL')
    call check_reason(KRAIT_CONVERGED_ATOL, 3, 'CONVERGED_ATOL')
    call check_reason(KRAIT_CONVERGED_ITS, 4, 'CONVERGED_ITS')
    call check_reason(KRAIT_CONVERGED_HAPPY_BREAKDOWN, 7, 'CONVERGED_HAPPY_BREAKDOWN')
    call check_reason(KRAIT_CONVERGED_USER, 8, 'CONVERGED_USER')
    call check_reason(KRAIT_CONVERGED_ATOL_NORMAL_EQUATIONS, 9, 'CONVERGED_ATOL_NORMAL_EQUATIONS')
    call check_reason(KRAIT_DIVERGED_NULL, -2, 'DIVERGED_NULL')
    call check_reason(KRAIT_DIVERGED_ITS, -3, 'DIVERGED_ITS')
    call check_reason(KRAIT_DIVERGED_DTOL, -4, 'DIVERGED_DTOL')
    call check_reason(KRAIT_DIVERGED_BREAKDOWN, -5, 'DIVERGED_BREAKDOWN')
    call check_reason(KRAIT_DIVERGED_BREAKDOWN_BICG, -6, 'DIVERGED_BREAKDOWN_BICG')
    call check_reason(KRAIT_DIVERGED_NONSYMMETRIC, -7, 'DIVERGED_NONSYMMETRIC')
    call check_reason(KRAIT_DIVERGED_INDEFINITE_PC, -8, 'DIVERGED_INDEFINITE_PC')
    call check_reason(KRAIT_DIVERGED_NANORINF, -9, 'DIVERGED_NANORINF')
    call check_reason(KRAIT_DIVERGED_INDEFINITE_MAT, -10, 'DIVERGED_INDEFINITE_MAT')
    call check_reason(KRAIT_DIVERGED_PC_FAILED, -11, 'DIVERGED_PC_FAILED')
    call check_reason(KRAIT_DIVERGED_USER, -12, 'DIVERGED_USER')
  end subroutine

  subroutine check_reason(reason, number, name)
    integer, intent(in) :: reason, number
    character(*), intent(in) :: name
    call check(reason == number, 'the value of ' // name)
    call check(krait_reason_name(reason=reason) == name, 'the name of ' // name)
  end subroutine

  logical function near(given, wanted)
    real(real64), intent(in) :: given(:), wanted(:)
    near = all(abs(given - wanted) < 1e-6_real64)
  end function

  subroutine check_shapes()
    type(krait_matrix) :: A
    type(krait_shape) :: sizes
    integer(int64) :: first_row
    integer :: local_rows, rank, ranks

    topic = 'shapes'
    rank = krait_context_rank(context)
    ranks = krait_context_ranks(context)
    call krait_context_split(context=context, rows=int(n, int64), first_row=first_row, local_rows=local_rows, &
                             block_size=2, stat=stat)
    call succeeded('split')
    call check(first_row == first .and. local_rows == m .and. first == 1 + rank * n / ranks, 'the split')
    call krait_matrix_create(A, context, KRAIT_DOUBLE, m, 3, 2)
    sizes = krait_matrix_shape(A=A)
    call check(sizes%rows == n .and. sizes%first_row == first .and. sizes%local_rows == m, 'rows')
    call check(sizes%columns == 3 * ranks .and. sizes%first_column == 3 * rank + 1, 'columns')
    call check(sizes%local_columns == 3 .and. sizes%block_size == 2 .and. sizes%scalar == KRAIT_DOUBLE, 'the rest')
    call krait_matrix_destroy(A)
    call krait_matrix_destroy(A)
    sizes = krait_matrix_shape(A)
    call check(sizes%rows == 0, 'a destroyed matrix')
    call krait_matrix_zero(A, stat)
    call failed(KRAIT_INVALID_INPUT, 'matrix', 'a destroyed matrix')
    call krait_matrix_create(A, context, KRAIT_DOUBLE, mistaken(m, -1), stat=stat)
    call failed(KRAIT_INVALID_INPUT, 'negative', 'a negative size')
    call krait_matrix_read(A, context, KRAIT_DOUBLE, trim(folder) // '/missing.mtx', stat)
    call failed(KRAIT_INVALID_INPUT, 'missing.mtx', 'a missing file')
  end subroutine

  subroutine apply_view_scaling(self, x, y, stat)
    class(view_scaling), intent(inout) :: self
    type(krait_array), intent(in) :: x, y
    integer, intent(out) :: stat
    real(real64), pointer :: y_entries(:)
    call copy_view(x, y, stat)
    call c_f_pointer(y%data, y_entries, [y%size])
    y_entries = self%by * y_entries
  end subroutine

  subroutine copy_view(x, y, stat)
    type(krait_array), intent(in) :: x, y
    integer, intent(out) :: stat
    real(real64), pointer :: x_entries(:), y_entries(:)
    call c_f_pointer(x%data, x_entries, [x%size])
    call c_f_pointer(y%data, y_entries, [y%size])
    y_entries = x_entries
    stat = merge(0, 1, x%type == KRAIT_DOUBLE .and. x%space == KRAIT_HOST .and. x%size == m)
  end subroutine

  subroutine check_views()
    type(krait_matrix) :: A
    type(krait_solver) :: solver
    type(krait_array) :: x_view, b_view, values
    type(krait_shape) :: sizes
    type(view_scaling), target :: map
    real(real64), target :: x(m), b(m)
    character(:), allocatable :: path

    topic = 'views'
    x_view = krait_array(data=c_loc(x), size=m, type=KRAIT_DOUBLE, space=KRAIT_HOST)
    b_view = krait_host_array(b)
    values = krait_host_array(entries)
    x = exact
    call krait_matrix_borrow_csr(A=A, context=context, offsets=krait_host_array(array=offsets64), &
                                 columns=krait_host_array(array=columns), values=values, local_columns=m, &
                                 block_size=2, stat=stat)
    call succeeded('borrow_csr')
    call krait_matrix_apply(A=A, x=x_view, y=b_view, stat=stat)
    call succeeded('apply')
    call check(near(b, rhs), 'the product')
    call krait_matrix_destroy(A)

    call krait_matrix_create(A, context, KRAIT_DOUBLE, m, block_size=2)
    call krait_matrix_set_csr(A=A, offsets=krait_host_array(offsets64), columns=krait_host_array(columns), &
                              values=values, stat=stat)
    call succeeded('set_csr')
    call krait_matrix_set_coo_pattern(A=A, rows=krait_host_array(rows), columns=krait_host_array(columns64), stat=stat)
    call succeeded('set_coo_pattern')
    call krait_matrix_set_values(A=A, values=values, stat=stat)
    call succeeded('set_values')
    call krait_matrix_add_values(A=A, values=values, stat=stat)
    call succeeded('add_values')
    b = 2 * rhs
    call krait_matrix_zero_rows(A=A, rows=krait_host_array(own(:1)), x=x_view, b=b_view, stat=stat)
    call succeeded('zero_rows')
    call krait_matrix_zero_rows_and_columns(A=A, rows=krait_host_array(own(m:)), x=x_view, b=b_view, stat=stat)
    call succeeded('zero_rows_and_columns')
    call krait_solver_create(solver, A, '-ksp_rtol 1e-10')
    x = 0
    call krait_solver_solve(solver=solver, b=b_view, x=x_view, stat=stat)
    call succeeded('solve')
    call check(near(x, exact), 'the solution')
    x = 0
    call krait_solver_solve(solver=solver, b=[b_view], x=[x_view], stat=stat)
    call succeeded('several right-hand sides')
    call check(near(x, exact), 'several solutions')
    call krait_solver_solve(solver, krait_array(c_loc(b), m, KRAIT_DOUBLE, mistaken(KRAIT_HOST, KRAIT_DEVICE)), &
                            x_view, stat)
    call failed(KRAIT_INVALID_INPUT, 'device', 'host memory passed as device memory')
    call krait_solver_destroy(solver)

    path = trim(folder) // '/fortran-view.petsc'
    call krait_matrix_write_solution(A=A, path=path, x=x_view, stat=stat)
    call succeeded('write_solution')
    call krait_matrix_read_rhs(A=A, path=path, b=b_view, stat=stat)
    call succeeded('read_rhs')
    call check(near(b, exact), 'the vector that was read')
    call krait_matrix_set_coordinates(A=A, coordinates=x_view, stat=stat)
    call succeeded('set_coordinates')
    call krait_matrix_set_near_null_space(A=A, vectors=[x_view], stat=stat)
    call succeeded('set_near_null_space')
    call krait_matrix_set_null_space(A=A, vectors=[x_view], stat=stat)
    call succeeded('set_null_space')
    call krait_matrix_destroy(A)

    map%by = 3
    call krait_matrix_from_function(A=A, context=context, mold=x_view, apply=map, stat=stat)
    call succeeded('an operator object')
    call krait_matrix_apply(A, exact, b)
    call check(near(b, 3 * exact), 'the product of an object')
    sizes = krait_matrix_shape(A)
    call check(sizes%first_row == first .and. sizes%first_column == first, 'the first row of an operator')
    call krait_matrix_destroy(A)
    call krait_matrix_from_function(A=A, context=context, mold=x_view, apply=copy_view, stat=stat)
    call succeeded('an operator procedure')
    call krait_matrix_apply(A, exact, b)
    call check(near(b, exact), 'the product of a procedure')
    call check_write_through_view(A)
    call krait_matrix_destroy(A)
  end subroutine

  ! The compiler must not assume that a call leaves alone an array that it reaches only through a view.
  subroutine check_write_through_view(A)
    type(krait_matrix), intent(in) :: A
    real(real64), target :: y(n)
    y(1) = 0
    call krait_matrix_apply(A, krait_host_array(exact), krait_array(c_loc(y), m, KRAIT_DOUBLE, KRAIT_HOST))
    call check(abs(y(1) - exact(1)) < 1e-6_real64, 'a write through a view')
  end subroutine

  subroutine check_solvers()
    type(krait_matrix) :: A
    type(krait_solver) :: solver
    type(krait_result) :: outcome
    type(krait_field) :: fields(2)
    character(:), allocatable :: text
    real(real64) :: x(m)

    topic = 'solvers'
    call krait_matrix_create(A, context, KRAIT_DOUBLE, m)
    call krait_matrix_set_csr(A, offsets, columns, entries)
    call krait_solver_create(solver=solver, A=A, defaults='-ksp_type gmres -pc_type jacobi -ksp_rtol 1e-10  ', &
                             prefix='chosen_  ', stat=stat)
    call succeeded('create')
    call krait_solver_set_preconditioner_matrix(solver=solver, P=A, stat=stat)
    call succeeded('set_preconditioner_matrix')
    call krait_solver_set_up(solver=solver, stat=stat)
    call succeeded('set_up')
    call krait_solver_view(solver=solver, text=text, stat=stat)
    call succeeded('view')
    call check(index(text, 'bcgs') > 0, 'the method that the context names under the prefix')
    call krait_solver_solve(solver, rhs, x)
    outcome = krait_solver_result(solver, 2)
    call check(.not. outcome%converged .and. outcome%reason == KRAIT_ITERATING, 'a result that there is not')
    outcome = krait_solver_result(solver)

    call krait_solver_set_options(solver=solver, options='-ksp_max_it 1', stat=stat)
    call succeeded('set_options')
    call krait_solver_solve(solver, rhs, x, stat)
    call failed(KRAIT_NOT_CONVERGED, 'DIVERGED_ITS', 'too few iterations')
    call check(outcome%converged .and. outcome%true_residual_met .and. outcome%reason > 0, 'the verdict')
    call check(outcome%iterations > 0 .and. index(outcome%options, 'jacobi') > 0, 'the method')
    call check(outcome%residual_norm < 1e-6_real64 .and. outcome%relative_residual < 1e-8_real64, 'the residual')
    call check(lbound(outcome%residual_history, 1) == 1 .and. size(outcome%residual_history) > 1, 'the history')
    outcome = krait_solver_result(solver)
    call check(.not. outcome%converged .and. outcome%reason == KRAIT_DIVERGED_ITS, 'the verdict of a failure')
    call check(len(outcome%explanation) > 0, 'the explanation')
    call krait_solver_set_options(solver, '-ksp_rtol tiny', stat)
    call failed(KRAIT_INVALID_INPUT, 'ksp_rtol', 'a bad option')
    call krait_solver_destroy(solver=solver)
    call krait_solver_destroy(solver)
    call krait_solver_set_up(solver, stat)
    call failed(KRAIT_INVALID_INPUT, 'solver', 'a destroyed solver')

    fields(1) = krait_field(name='odd  ', rows=own(1::2), block_size=1)
    fields(2) = krait_field(name='even', rows=own64(2::2), block_size=1)
    call krait_matrix_set_fields(A=A, fields=fields, stat=stat)
    call succeeded('set_fields')
    call krait_solver_create(solver, A, '-pc_type fieldsplit -ksp_rtol 1e-10')
    call krait_solver_solve(solver, rhs, x)
    call krait_solver_view(solver, text)
    call check(near(x, exact) .and. index(text, 'odd') > 0 .and. index(text, 'even') > 0, 'a solve by fields')
    call krait_solver_destroy(solver)
    call check_observers(A)
    call krait_matrix_destroy(A)
  end subroutine

  subroutine record(self, iteration, norm, stat)
    class(recorder), intent(inout) :: self
    integer, intent(in) :: iteration
    real(real64), intent(in) :: norm
    integer, intent(out) :: stat
    self%earliest = min(self%earliest, iteration)
    self%latest = iteration
    self%last_norm = norm
    stat = 0
  end subroutine

  subroutine fail_on_one_rank(iteration, norm, stat)
    integer, intent(in) :: iteration
    real(real64), intent(in) :: norm
    integer, intent(out) :: stat
    stat = merge(mistaken(0, 3), 0, iteration > 0 .and. norm >= 0)
  end subroutine

  subroutine compare(self, iteration, norm, reason)
    class(threshold), intent(inout) :: self
    integer, intent(in) :: iteration
    real(real64), intent(in) :: norm
    integer, intent(out) :: reason
    reason = merge(KRAIT_CONVERGED_USER, KRAIT_ITERATING, iteration > 0 .and. norm < self%limit)
  end subroutine

  subroutine give_up(iteration, norm, reason)
    integer, intent(in) :: iteration
    real(real64), intent(in) :: norm
    integer, intent(out) :: reason
    reason = merge(KRAIT_DIVERGED_USER, KRAIT_ITERATING, iteration > 0 .and. norm >= 0)
  end subroutine

  subroutine check_observers(A)
    type(krait_matrix), intent(in) :: A
    type(krait_solver) :: solver
    type(krait_result) :: outcome
    type(recorder), target :: monitor
    type(threshold), target :: test
    real(real64) :: x(m)

    topic = 'observers'
    test%limit = 1e-3_real64
    call krait_solver_create(solver, A, '-ksp_type gmres -pc_type jacobi -ksp_rtol 1e-10')
    call krait_solver_set_monitor(solver=solver, monitor=monitor, stat=stat)
    call succeeded('a monitor object')
    call krait_solver_set_stopping_test(solver=solver, test=test, stat=stat)
    call succeeded('a test object')
    call krait_solver_solve(solver, rhs, x)
    outcome = krait_solver_result(solver)
    call check(outcome%reason == KRAIT_CONVERGED_USER, 'the reason of a test object')
    call check(monitor%earliest == 0 .and. monitor%latest == outcome%iterations, 'the monitored iterations')
    call check(monitor%last_norm >= 0 .and. monitor%last_norm < test%limit, 'the monitored norm')

    call krait_solver_set_stopping_test(solver=solver, test=give_up, stat=stat)
    call succeeded('a test procedure')
    call krait_solver_solve(solver, rhs, x, stat)
    call failed(KRAIT_NOT_CONVERGED, 'DIVERGED_USER', 'a test that gives up')
    call krait_solver_set_stopping_test(solver=solver, stat=stat)
    call succeeded('removing the test')
    call krait_solver_set_monitor(solver=solver, monitor=fail_on_one_rank, stat=stat)
    call succeeded('a monitor procedure')
    call krait_solver_solve(solver, rhs, x, stat)
    call failed(KRAIT_SYSTEM_ERROR, 'monitor', 'a monitor that fails')
    call krait_solver_set_monitor(solver=solver, stat=stat)
    call succeeded('removing the monitor')
    call krait_solver_solve(solver, rhs, x)
    call check(near(x, exact), 'a solve with both removed')
    call krait_solver_destroy(solver)
  end subroutine
end module

! It stands apart, as one scope should not use both of MPI's modules.
subroutine check_integer_communicator()
  use mpi, only: MPI_COMM_SELF
  use fixture
  implicit none
  type(krait_context) :: alone
  call krait_context_create(context=alone, communicator=MPI_COMM_SELF, stat=stat)
  call succeeded('a context on an integer communicator')
  call check(krait_context_ranks(context=alone) == 1, 'its ranks')
  call krait_context_destroy(context=alone)
  call check(krait_context_rank(context=alone) == -1, 'the rank of a destroyed context')
end subroutine

program surface
  use mpi_f08, only: MPI_Comm_rank, MPI_Comm_size, MPI_COMM_WORLD
  use fixture
  use float_checks, only: check_float => check_scalar
  use double_checks, only: check_double => check_scalar
  use complex_float_checks, only: check_complex_float => check_scalar
  use complex_double_checks, only: check_complex_double => check_scalar
  use common_checks
  implicit none
  external :: check_integer_communicator
  type(krait_context) :: joined
  integer :: rank, ranks

  if (command_argument_count() < 1) error stop 'name a writable folder'
  call get_command_argument(1, folder)

  topic = 'contexts'
  call krait_context_create(context=context, defaults='-chosen_ksp_type bcgs  ')  ! It starts MPI.
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  is_last_rank = rank == ranks - 1
  call check(krait_context_rank(context) == rank, 'the rank')
  call check(krait_context_ranks(context) == ranks, 'the ranks')
  if (krait_context_device(context=context) == -1) then
    call check(.not. c_associated(krait_context_stream(context=context)), 'the stream on the CPU')
  end if
  call krait_context_synchronize(context=context, stat=stat)
  call succeeded('synchronize')
  call krait_context_create(joined, communicator=MPI_COMM_WORLD%MPI_VAL)
  call check(krait_context_rank(joined) == rank, 'the rank on a communicator of mpi_f08')
  call krait_context_destroy(joined)
  call check_integer_communicator()

  call make_system()
  call check_constants()
  call check_shapes()
  call check_float()
  call check_double()
  call check_complex_float()
  call check_complex_double()
  call check_views()
  call check_solvers()

  call krait_context_destroy(context)
  if (failures > 0) error stop 'some checks failed'
  if (rank == 0) print '(a)', 'all checks passed'
end program
