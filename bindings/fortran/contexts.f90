! Contexts: the ranks, the back end and the run-time options.
module krait_contexts
  use krait_arguments
  use krait_c_interface
  use krait_errors
  implicit none
  private
  public :: krait_context, context_handle, krait_version, krait_context_create, krait_context_destroy
  public :: krait_context_rank, krait_context_ranks, krait_context_device, krait_context_stream
  public :: krait_context_synchronize

  type :: krait_context
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: argument
    character(kind=c_char), allocatable :: characters(:)
  end type

contains

  type(c_ptr) function context_handle(context)
    type(krait_context), intent(in) :: context
    context_handle = context%handle
  end function

  function krait_version() result(version)
    character(:), allocatable :: version
    version = fortran_string(c_version())
  end function

  subroutine krait_context_create(context, defaults, communicator, stat)
    type(krait_context), intent(out) :: context
    character(*), intent(in), optional :: defaults
    integer, intent(in), optional :: communicator
    integer, intent(out), optional :: stat
    type(argument), allocatable, target :: arguments(:)
    type(c_ptr), allocatable :: argv(:)
    integer :: argc, i

    argc = command_argument_count() + 1
    allocate (arguments(0:argc - 1), argv(0:argc))
    do i = 0, argc - 1
      arguments(i)%characters = command_argument(i)
      argv(i) = c_loc(arguments(i)%characters)
    end do
    argv(argc) = c_null_ptr

    if (present(communicator)) then
      call report(c_context_join(communicator, argc, argv, c_string(defaults), context%handle), stat)
    else
      call report(c_context_create(argc, argv, c_string(defaults), context%handle), stat)
    end if
  end subroutine

  function command_argument(number) result(characters)
    integer, intent(in) :: number
    character(kind=c_char), allocatable :: characters(:)
    character(:), allocatable :: text
    integer :: length
    call get_command_argument(number, length=length)
    allocate (character(length) :: text)
    if (length > 0) call get_command_argument(number, text)
    characters = c_string(text)
  end function

  subroutine krait_context_destroy(context)
    type(krait_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context = krait_context()
  end subroutine

  integer function krait_context_rank(context)
    type(krait_context), intent(in) :: context
    krait_context_rank = c_context_rank(context%handle)
  end function

  integer function krait_context_ranks(context)
    type(krait_context), intent(in) :: context
    krait_context_ranks = c_context_ranks(context%handle)
  end function

  integer function krait_context_device(context)
    type(krait_context), intent(in) :: context
    krait_context_device = c_context_device(context%handle)
  end function

  type(c_ptr) function krait_context_stream(context)
    type(krait_context), intent(in) :: context
    krait_context_stream = c_context_stream(context%handle)
  end function

  subroutine krait_context_synchronize(context, stat)
    type(krait_context), intent(in) :: context
    integer, intent(out), optional :: stat
    call report(c_context_synchronize(context%handle), stat)
  end subroutine
end module
