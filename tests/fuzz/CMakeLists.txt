target_compile_options(core PRIVATE -fsanitize=fuzzer-no-link)
add_executable(fuzz fuzz_target.cpp ../support/readers.cpp)
target_link_libraries(fuzz PRIVATE core)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
