! What a solver should know about a matrix.
module krait_hints
  use krait_arguments
  use krait_c_interface
  use krait_constants
  use krait_errors
  use krait_matrices, only: krait_matrix, matrix_handle
  implicit none
  private
  public :: krait_field, krait_matrix_set_fields, krait_matrix_set_null_space, krait_matrix_set_near_null_space
  public :: krait_matrix_set_coordinates, krait_matrix_set_prolongations, krait_matrix_set_field_matrix
  public :: krait_matrix_set_field_near_null_space, krait_matrix_set_discrete_gradient

  type :: krait_field
    private
    character(kind=c_char), allocatable :: terminated_name(:)
    integer(c_int64_t), allocatable :: wide_rows(:)
    integer :: unknowns_per_node = 1
  end type

  interface krait_field
    module procedure field_of_int32, field_of_int64
  end interface
  interface krait_matrix_set_null_space
    module procedure set_null_space
  end interface
  interface krait_matrix_set_near_null_space
    module procedure set_near_null_space
  end interface
  interface krait_matrix_set_coordinates
    module procedure set_coordinates
  end interface
  interface krait_matrix_set_field_near_null_space
    module procedure set_field_near_null_space
  end interface
  interface krait_matrix_set_discrete_gradient
    module procedure set_discrete_gradient
  end interface

contains

  type(krait_field) function field_of_int32(name, rows, block_size) result(field)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: rows(:)
    integer, intent(in), optional :: block_size
    field = field_of_int64(name, int(rows, c_int64_t), block_size)
  end function

  type(krait_field) function field_of_int64(name, rows, block_size) result(field)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: rows(:)
    integer, intent(in), optional :: block_size
    allocate (field%terminated_name, source=c_string(name))
    allocate (field%wide_rows, source=rows)
    field%unknowns_per_node = value_or(block_size, 1)
  end function

  subroutine krait_matrix_set_fields(A, fields, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_field), intent(in), target :: fields(:)
    integer, intent(out), optional :: stat
    type(c_field) :: views(size(fields))
    integer :: i
    do i = 1, size(fields)
      views(i) = view_of(fields(i))
    end do
    call report(c_matrix_set_fields(matrix_handle(A), size(views), views), stat)
  end subroutine

  ! If one list is shorter, its missing matrices stay null, which C refuses.
  subroutine krait_matrix_set_prolongations(A, prolongations, restrictions, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_matrix), intent(in) :: prolongations(:)
    type(krait_matrix), intent(in), optional :: restrictions(:)
    integer, intent(out), optional :: stat
    type(c_ptr), allocatable, target :: up(:), down(:)
    type(c_ptr) :: down_or_null
    integer :: i, count
    count = size(prolongations)
    if (present(restrictions)) count = max(count, size(restrictions))
    allocate (up(count + 1), down(count + 1))
    up = c_null_ptr
    down = c_null_ptr
    up(:size(prolongations)) = [(matrix_handle(prolongations(i)), i=1, size(prolongations))]
    down_or_null = c_null_ptr
    if (present(restrictions)) then
      down(:size(restrictions)) = [(matrix_handle(restrictions(i)), i=1, size(restrictions))]
      down_or_null = c_loc(down)
    end if
    call report(c_matrix_set_prolongations(matrix_handle(A), count, c_loc(up), down_or_null), stat)
  end subroutine

  ! A field that was never constructed has a null name, which C refuses.
  type(c_field) function view_of(field) result(view)
    type(krait_field), intent(in), target :: field
    view = c_field(c_null_ptr, krait_array(c_null_ptr, 0, KRAIT_INT64, KRAIT_HOST), field%unknowns_per_node)
    if (.not. allocated(field%terminated_name)) return
    view%name = c_loc(field%terminated_name)
    view%rows%size = size(field%wide_rows, kind=c_int64_t)
    if (view%rows%size > 0) view%rows%data = c_loc(field%wide_rows)
  end function

  subroutine set_null_space(A, vectors, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: vectors(:)
    integer, intent(out), optional :: stat
    call report(c_matrix_set_null_space(matrix_handle(A), size(vectors), vectors), stat)
  end subroutine

  subroutine set_near_null_space(A, vectors, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: vectors(:)
    integer, intent(out), optional :: stat
    call report(c_matrix_set_near_null_space(matrix_handle(A), size(vectors), vectors), stat)
  end subroutine

  subroutine set_coordinates(A, coordinates, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_array), intent(in), target :: coordinates
    integer, intent(out), optional :: stat
    call report(c_matrix_set_coordinates(matrix_handle(A), coordinates), stat)
  end subroutine

  subroutine krait_matrix_set_field_matrix(A, field, P, stat)
    type(krait_matrix), intent(inout) :: A
    character(*), intent(in) :: field
    type(krait_matrix), intent(in) :: P
    integer, intent(out), optional :: stat
    call report(c_matrix_set_field_matrix(matrix_handle(A), c_string(field), matrix_handle(P)), stat)
  end subroutine

  subroutine set_field_near_null_space(A, field, vectors, stat)
    type(krait_matrix), intent(inout) :: A
    character(*), intent(in) :: field
    type(krait_array), intent(in), target :: vectors(:)
    integer, intent(out), optional :: stat
    call report(c_matrix_set_field_near_null_space(matrix_handle(A), c_string(field), size(vectors), vectors), stat)
  end subroutine

  subroutine set_discrete_gradient(A, G, coordinates, stat)
    type(krait_matrix), intent(inout) :: A
    type(krait_matrix), intent(in) :: G
    type(krait_array), intent(in), target :: coordinates
    integer, intent(out), optional :: stat
    call report(c_matrix_set_discrete_gradient(matrix_handle(A), matrix_handle(G), coordinates), stat)
  end subroutine
end module
