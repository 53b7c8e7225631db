find_package(nlohmann_json 3.11 REQUIRED)

add_executable(krait-cli main.cpp allocation.cpp compare.cpp convert.cpp files.cpp hints.cpp info.cpp inputs.cpp pictures.cpp
               report.cpp same_arguments.cpp solve.cpp)
set_target_properties(krait-cli PROPERTIES OUTPUT_NAME krait)
# Linked statically, it is one file to copy. A wheel has the library already.
target_link_libraries(krait-cli PRIVATE $<IF:$<BOOL:${SKBUILD}>,krait::krait,krait::static> krait-warnings fmt::fmt nlohmann_json::nlohmann_json)
krait_unite(krait-cli)
# If g++ inlines the replaced operator delete into a caller, it takes its free() for a mismatch with operator new.
set_source_files_properties(allocation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
