! The body of a module of surface.f90: the checks for values of type ENTRY.
  character(*), parameter :: tolerance = '-ksp_rtol 1e-5   '

  type, extends(OPERATOR_TYPE) :: scaling
    ENTRY :: by
    integer :: calls = 0, answer = 0
  contains
    procedure :: apply => apply_scaling
  end type

contains

  subroutine check_scalar()
    type(krait_matrix) :: A
    topic = scalar_name
    call krait_matrix_create(A=A, context=context, scalar=scalar, local_rows=m, local_columns=m, block_size=2, &
                             stat=stat)
    if (stat == KRAIT_INVALID_INPUT .and. scalar /= KRAIT_DOUBLE) then
      if (index(krait_message(), 'built without') > 0) return
    end if
    call succeeded('create')
    call check_int32_assembly(A)
    call check_int64_assembly(A)
    call krait_matrix_set_csr(A, offsets, columns, scaled(entries))
    call check_solves(A)
    call check_files(A)
    call check_hints(A)
    call krait_matrix_destroy(A)
    call check_functions()
  end subroutine

  elemental ENTRY function converted(value)
    real(real64), intent(in) :: value
    converted = real(value, wp)
  end function

  elemental ENTRY function scaled(value)
    real(real64), intent(in) :: value
    scaled = factor * converted(value)
  end function

  logical function near(given, wanted)
    ENTRY, intent(in) :: given(:), wanted(:)
    near = all(abs(given - wanted) < 1e-2_wp)
  end function

  subroutine check_product(A, wanted, what)
    type(krait_matrix), intent(in) :: A
    real(real64), intent(in) :: wanted(:)
    character(*), intent(in) :: what
    ENTRY :: y(m)
    call succeeded(what)
    call krait_matrix_apply(A=A, x=converted(exact), y=y, stat=stat)
    call succeeded('apply after ' // what)
    call check(near(y, scaled(wanted)), 'the product after ' // what)
  end subroutine

  subroutine check_int32_assembly(A)
    type(krait_matrix), intent(inout) :: A
    type(krait_matrix) :: borrowed
    ENTRY, target :: values(size(entries)), spaced(2 * size(entries))
    ENTRY :: block(2, 3), b(m)
    integer(int32) :: places(2, 3, m)
    integer :: i

    values = scaled(entries)
    call krait_matrix_set_csr(A=A, offsets=offsets, columns=columns, values=values, stat=stat)
    call check_product(A, rhs, 'set_csr')
    call krait_matrix_set_coo_pattern(A=A, rows=rows, columns=columns, stat=stat)
    call check_product(A, 0 * rhs, 'set_coo_pattern')
    call krait_matrix_set_values(A=A, values=values, stat=stat)
    call check_product(A, rhs, 'set_values')
    call krait_matrix_add_values(A=A, values=values, stat=stat)
    call check_product(A, 2 * rhs, 'add_values')
    call krait_matrix_zero(A=A, stat=stat)
    call check_product(A, 0 * rhs, 'zero')

    ! The second row of each block has index 0, and is ignored.
    block(1, :) = scaled(stencil)
    block(2, :) = 99
    places = 0
    do i = 1, m
      places(1, 1, i) = own(i)
      places(2, :, i) = mod(own(i) + [-1, 0, 1], n + 1)
      call krait_matrix_set_block(A=A, rows=places(1, :2, i), columns=places(2, :, i), block=block, stat=stat)
      call succeeded('set_block')
    end do
    call krait_matrix_assemble(A=A, stat=stat)
    call check_product(A, rhs, 'set_block')
    if (is_last_rank) call krait_matrix_add_block(A, places(1, :2, 1), places(2, :, 1), transpose(block))
    call krait_matrix_assemble(A, stat)
    call failed(KRAIT_INVALID_INPUT, 'shape', 'a transposed block')
    do i = 1, m
      call krait_matrix_add_block(A=A, rows=places(1, :2, i), columns=places(2, :, i), block=block, stat=stat)
      call succeeded('add_block')
    end do
    call krait_matrix_assemble(A, stat)
    call check_product(A, 2 * rhs, 'add_block')

    b = scaled(2 * rhs)
    call krait_matrix_zero_rows(A=A, rows=own(:1), x=converted(exact), b=b, stat=stat)
    call succeeded('zero_rows')
    call check(near(b, [converted(exact(1)), scaled(2 * rhs(2:))]), 'b after zero_rows')
    call krait_matrix_zero_rows(A, [integer ::], b(:0), b(:0), stat)
    call succeeded('zero_rows with no rows and no vectors')
    call krait_matrix_zero_rows_and_columns(A=A, rows=own(:1), x=converted(exact), b=b, stat=stat)
    call succeeded('zero_rows_and_columns')
    call check(near(b(:2), [converted(exact(1)), scaled(2 * (rhs(2) + exact(1)))]), 'b after zero_rows_and_columns')

    call krait_matrix_borrow_csr(A=borrowed, context=context, offsets=offsets, columns=columns, values=values, &
                                 local_columns=m, block_size=2, stat=stat)
    call check_product(borrowed, rhs, 'borrow_csr')
    values = 3 * values
    call krait_matrix_values_changed(A=borrowed, stat=stat)
    call check_product(borrowed, 3 * rhs, 'values_changed')
    call krait_matrix_destroy(A=borrowed)
    spaced = 1
    i = mistaken(1, 2)
    call krait_matrix_borrow_csr(borrowed, context, offsets, columns, spaced(:i * size(values):i), stat=stat)
    call failed(KRAIT_INVALID_INPUT, 'contiguous', 'borrowing a section with strides')
  end subroutine

  subroutine check_int64_assembly(A)
    type(krait_matrix), intent(inout) :: A
    type(krait_matrix) :: borrowed
    ENTRY, target :: values(size(entries)), spaced(2 * size(entries))
    ENTRY :: block(2, 3), b(m)
    integer(int64) :: places(2, 3, m)
    integer :: i

    values = scaled(entries)
    call krait_matrix_set_csr(A=A, offsets=offsets64, columns=columns64, values=values, stat=stat)
    call check_product(A, rhs, 'set_csr')
    call krait_matrix_set_coo_pattern(A=A, rows=rows64, columns=columns64, stat=stat)
    call check_product(A, 0 * rhs, 'set_coo_pattern')
    call krait_matrix_set_values(A=A, values=values, stat=stat)
    call check_product(A, rhs, 'set_values')
    call krait_matrix_add_values(A=A, values=values, stat=stat)
    call check_product(A, 2 * rhs, 'add_values')
    call krait_matrix_zero(A=A, stat=stat)
    call check_product(A, 0 * rhs, 'zero')

    ! The second row of each block has index 0, and is ignored.
    block(1, :) = scaled(stencil)
    block(2, :) = 99
    places = 0
    do i = 1, m
      places(1, 1, i) = own(i)
      places(2, :, i) = mod(own(i) + [-1, 0, 1], n + 1)
      call krait_matrix_set_block(A=A, rows=places(1, :2, i), columns=places(2, :, i), block=block, stat=stat)
      call succeeded('set_block')
    end do
    call krait_matrix_assemble(A=A, stat=stat)
    call check_product(A, rhs, 'set_block')
    if (is_last_rank) call krait_matrix_add_block(A, places(1, :2, 1), places(2, :, 1), transpose(block))
    call krait_matrix_assemble(A, stat)
    call failed(KRAIT_INVALID_INPUT, 'shape', 'a transposed block')
    do i = 1, m
      call krait_matrix_add_block(A=A, rows=places(1, :2, i), columns=places(2, :, i), block=block, stat=stat)
      call succeeded('add_block')
    end do
    call krait_matrix_assemble(A, stat)
    call check_product(A, 2 * rhs, 'add_block')

    b = scaled(2 * rhs)
    call krait_matrix_zero_rows(A=A, rows=own64(:1), x=converted(exact), b=b, stat=stat)
    call succeeded('zero_rows')
    call check(near(b, [converted(exact(1)), scaled(2 * rhs(2:))]), 'b after zero_rows')
    call krait_matrix_zero_rows_and_columns(A=A, rows=own64(:1), x=converted(exact), b=b, stat=stat)
    call succeeded('zero_rows_and_columns')
    call check(near(b(:2), [converted(exact(1)), scaled(2 * (rhs(2) + exact(1)))]), 'b after zero_rows_and_columns')

    call krait_matrix_borrow_csr(A=borrowed, context=context, offsets=offsets64, columns=columns64, values=values, &
                                 local_columns=m, block_size=2, stat=stat)
    call check_product(borrowed, rhs, 'borrow_csr')
    values = 3 * values
    call krait_matrix_values_changed(A=borrowed, stat=stat)
    call check_product(borrowed, 3 * rhs, 'values_changed')
    call krait_matrix_destroy(A=borrowed)
    spaced = 1
    i = mistaken(1, 2)
    call krait_matrix_borrow_csr(borrowed, context, offsets64, columns64, spaced(:i * size(values):i), stat=stat)
    call failed(KRAIT_INVALID_INPUT, 'contiguous', 'borrowing a section with strides')
  end subroutine

  subroutine check_solves(A)
    type(krait_matrix), intent(inout) :: A
    type(krait_solver) :: solver
    type(krait_result) :: outcome
    ENTRY, target :: b(m, 2), x(m, 2), across(2, m)

    b(:, 1) = scaled(rhs)
    b(:, 2) = 0
    call krait_solver_create(solver, A, tolerance)
    across = 7
    call krait_solver_solve(solver=solver, b=b(:, 1), x=across(2, :), stat=stat)
    call succeeded('a solve into a row')
    call check(near(across(2, :), converted(exact)) .and. all(abs(across(1, :) - 7) < 1e-6), 'a row of solutions')

    call krait_solver_solve(solver=solver, b=b, x=x, stat=stat)
    call succeeded('several right-hand sides')
    call check(near(x(:, 1), converted(exact)) .and. all(abs(x(:, 2)) < 1e-6), 'several solutions')
    outcome = krait_solver_result(solver=solver, which=2)
    call check(outcome%converged .and. outcome%residual_norm < 1e-20_real64, 'the second result')

    x = 0
    call krait_solver_solve(solver, krait_host_array(array=b(:, 1)), krait_host_array(x(:, 1)))
    call check(near(x(:, 1), converted(exact)), 'a solve on views')

    call krait_solver_solve(solver, b(:mistaken(m, m - 1), 1), x(:, 1), stat)
    call failed(KRAIT_INVALID_INPUT, 'entries', 'a short b')
    call krait_solver_solve(solver, b, x(:, :mistaken(2, 1)), stat)
    call failed(KRAIT_INVALID_INPUT, 'columns', 'too few columns')
    call krait_solver_solve(solver, krait_host_array(own), krait_host_array(x(:, 1)), stat)
    call failed(KRAIT_INVALID_INPUT, 'type', 'a b of another type')
    call krait_solver_destroy(solver)
  end subroutine

  subroutine check_files(A)
    type(krait_matrix), intent(in) :: A
    type(krait_matrix) :: copy
    type(krait_shape) :: sizes
    character(1100) :: path
    ENTRY :: b(m)
    ENTRY, allocatable :: y(:)
    integer :: i

    path = trim(folder) // '/fortran.mtx'
    call krait_matrix_write(A=A, path=path, stat=stat)
    call succeeded('write')
    call krait_matrix_read(A=copy, context=context, scalar=scalar, path=path, stat=stat)
    call succeeded('read')
    sizes = krait_matrix_shape(copy)
    call check(sizes%rows == n .and. sizes%scalar == scalar, 'the shape of what was read')
    allocate (y(sizes%local_rows))
    call krait_matrix_apply(copy, [(converted(1.0_real64), i = 1, sizes%local_columns)], y)
    if (sizes%first_row == 1 .and. size(y) > 1) call check(near(y(:2), factor * [2, 1]), 'the entries that were read')
    call krait_matrix_destroy(copy)

    path = trim(folder) // '/fortran-vector.mtx'
    call krait_matrix_write_solution(A=A, path=path, x=scaled(exact), stat=stat)
    call succeeded('write_solution')
    call krait_matrix_read_rhs(A=A, path=path, b=b, stat=stat)
    call succeeded('read_rhs')
    call check(near(b, scaled(exact)), 'the vector that was read')
  end subroutine

  subroutine check_hints(A)
    type(krait_matrix), intent(inout) :: A
    type(krait_solver) :: solver
    ENTRY :: ones(m, 1), places(2, m / 2), b(m), x(m)

    ones = 1
    places(1, :) = converted(real(own(::2), real64))
    places(2, :) = converted(exact(::2))
    call krait_matrix_set_coordinates(A=A, coordinates=places, stat=stat)
    call succeeded('coordinates')
    call krait_matrix_set_coordinates(A=A, coordinates=reshape(places, [m]), stat=stat)
    call succeeded('flat coordinates')
    call krait_matrix_set_coordinates(A, reshape(places, [mistaken(2, m / 2), mistaken(m / 2, 2)]), stat)
    call failed(KRAIT_INVALID_INPUT, 'shape', 'transposed coordinates')
    call krait_matrix_set_near_null_space(A=A, vectors=ones, stat=stat)
    call succeeded('a near null space')
    call krait_matrix_set_near_null_space(A=A, vectors=ones(:, 1), stat=stat)
    call succeeded('a near null vector')

    call krait_matrix_set_values(A, converted(singular_entries))
    call krait_matrix_set_null_space(A=A, vectors=ones, stat=stat)
    call succeeded('a null space')
    call krait_matrix_set_null_space(A=A, vectors=ones(:, 1), stat=stat)
    call succeeded('a null vector')
    call krait_matrix_apply(A, converted(exact), b)
    call krait_solver_create(solver, A, tolerance // '-ksp_type cg -pc_type jacobi')
    call krait_solver_solve(solver, b, x)
    call check(near(x, converted(exact - 2)), 'a solution with no mean')
    call krait_solver_destroy(solver)
  end subroutine

  subroutine apply_scaling(self, x, y, stat)
    class(scaling), intent(inout) :: self
    ENTRY, intent(in) :: x(:)
    ENTRY, intent(out) :: y(:)
    integer, intent(out) :: stat
    self%calls = self%calls + 1
    y = self%by * x
    stat = self%answer
  end subroutine

  subroutine halve(x, y, stat)
    ENTRY, intent(in) :: x(:)
    ENTRY, intent(out) :: y(:)
    integer, intent(out) :: stat
    y = x / 2
    stat = 0
  end subroutine

  subroutine check_functions()
    type(scaling), target :: map
    type(krait_matrix) :: A, M_inverse
    type(krait_solver) :: solver
    ENTRY :: x(m)

    x = 0
    map = scaling(by=factor)
    call krait_matrix_from_function(A=A, context=context, mold=x, apply=map, stat=stat)
    call check_product(A, exact, 'an operator object')
    call check(map%calls > 0, 'the state of an operator')
    call krait_matrix_from_function(A=M_inverse, context=context, mold=x, apply=halve, stat=stat)
    call succeeded('an operator procedure')
    call krait_matrix_apply(M_inverse, converted(exact), x)
    call check(near(x, converted(exact / 2)), 'the product of a procedure')

    call krait_solver_create(solver, A, tolerance)
    call krait_solver_set_preconditioner(solver=solver, M=M_inverse, stat=stat)
    call succeeded('set_preconditioner')
    call krait_matrix_destroy(A)
    call krait_matrix_destroy(M_inverse)
    call krait_solver_solve(solver, scaled(exact), x)
    call check(near(x, converted(exact)), 'a solver that outlives its operators')
    map%answer = mistaken(0, 5)
    call krait_solver_solve(solver, scaled(exact), x, stat)
    call failed(KRAIT_SYSTEM_ERROR, 'function', 'an operator that fails')
    call krait_solver_destroy(solver)
  end subroutine
