! The body of a module: matrix-free operators on arrays of one SCALAR type, whose number in C is entry_type.
  use krait_c_interface
  use krait_constants
  use krait_contexts
  use krait_matrices
  use krait_operators
  implicit none
  private
  public :: OPERATOR_TYPE, krait_matrix_from_function

  type, abstract :: OPERATOR_TYPE
  contains
    procedure(typed_binding), deferred :: apply
  end type

  abstract interface
    subroutine typed_binding(self, x, y, stat)
      import
      class(OPERATOR_TYPE), intent(inout) :: self
      SCALAR, intent(in) :: x(:)
      SCALAR, intent(out) :: y(:)
      integer, intent(out) :: stat
    end subroutine

    subroutine typed_procedure(x, y, stat)
      import
      SCALAR, intent(in) :: x(:)
      SCALAR, intent(out) :: y(:)
      integer, intent(out) :: stat
    end subroutine
  end interface

  ! Holds one of the two, and shows it C's arrays as Fortran's.
  type, extends(krait_operator) :: adapter
    class(OPERATOR_TYPE), pointer :: object => null()
    procedure(typed_procedure), pointer, nopass :: routine => null()
  contains
    procedure :: apply => apply_adapted
  end type

  interface krait_matrix_from_function
    module procedure from_object, from_procedure
  end interface

contains

  subroutine from_object(A, context, mold, apply, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    SCALAR, intent(in) :: mold(:)
    class(OPERATOR_TYPE), intent(inout), target :: apply
    integer, intent(out), optional :: stat
    type(adapter) :: adapted
    adapted%object => apply
    call from_adapter(A, context, size(mold), adapted, stat)
  end subroutine

  subroutine from_procedure(A, context, mold, apply, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    SCALAR, intent(in) :: mold(:)
    procedure(typed_procedure) :: apply
    integer, intent(out), optional :: stat
    type(adapter) :: adapted
    adapted%routine => apply
    call from_adapter(A, context, size(mold), adapted, stat)
  end subroutine

  subroutine from_adapter(A, context, local_rows, adapted, stat)
    type(krait_matrix), intent(out) :: A
    type(krait_context), intent(in) :: context
    integer, intent(in) :: local_rows
    type(adapter), intent(in) :: adapted
    integer, intent(out), optional :: stat
    type(shared_operator), pointer :: shared
    allocate (shared)
    allocate (shared%adapter, source=adapted)
    call from_shared_operator(A, context, krait_array(c_null_ptr, local_rows, entry_type, KRAIT_HOST), shared, stat)
  end subroutine

  recursive subroutine apply_adapted(self, x, y, stat)
    class(adapter), intent(inout) :: self
    type(krait_array), intent(in) :: x, y
    integer, intent(out) :: stat
    SCALAR, target :: nothing(0)  ! A rank without rows may get null addresses.
    SCALAR, pointer :: x_entries(:), y_entries(:)

    x_entries => nothing
    y_entries => nothing
    if (x%size > 0) call c_f_pointer(x%data, x_entries, [x%size])
    if (y%size > 0) call c_f_pointer(y%data, y_entries, [y%size])
    if (associated(self%object)) then
      call self%object%apply(x_entries, y_entries, stat)
    else
      call self%routine(x_entries, y_entries, stat)
    end if
  end subroutine
