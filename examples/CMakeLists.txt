foreach(example cg gmres poisson)
  add_executable(krait-example-${example} ${example}.cpp)
  target_link_libraries(krait-example-${example} PRIVATE krait::krait krait-warnings)
endforeach()
