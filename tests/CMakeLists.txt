set(fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures)
# Optimising the tests themselves would only slow the build.
set(unoptimised $<$<NOT:$<BOOL:${MSVC}>>:-O0> $<$<BOOL:${MINGW}>:-Wa,-mbig-obj>)

# A shared library under the name that the real one has on this system.
function(add_stand_in target source folder linux_name windows_name)
    add_library(${target} SHARED ${source})
    target_link_libraries(${target} PRIVATE warnings)
    set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" WINDOWS_EXPORT_ALL_SYMBOLS ON
        OUTPUT_NAME $<IF:$<BOOL:${WIN32}>,${windows_name},${linux_name}> ARCHIVE_OUTPUT_NAME ${target}
        LIBRARY_OUTPUT_DIRECTORY ${fixtures}/${folder} RUNTIME_OUTPUT_DIRECTORY ${fixtures}/${folder})
    target_link_options(${target} PRIVATE $<$<BOOL:${MINGW}>:-static>)
    add_dependencies(fixtures ${target})
endfunction()

add_custom_target(fixtures)
add_stand_in(fake_cuda fakes/cuda.cpp drivers libcuda.so.1 nvcuda.dll)
add_stand_in(fake_nvml fakes/nvml.cpp drivers libnvidia-ml.so.1 nvml.dll)
add_stand_in(fake_cudnn fakes/cudnn.cpp cudnn libcudnn.so.8 cudnn64_8.dll)
add_stand_in(fake_cublas "fakes/cublas.cpp;../core/probe/number_types.cpp" env/lib libcublas.so.11 cublas64_11.dll)
add_stand_in(fake_opencl fakes/opencl.cpp opencl libcrashing.so crashing.dll)
add_stand_in(old_runtime fixtures/runtime.cpp old libcudart.so.11.0 cudart64_110.dll)
add_stand_in(new_runtime fixtures/runtime.cpp new libcudart.so.11.0 cudart64_110.dll)
target_compile_definitions(new_runtime PRIVATE NEWER)
add_executable(program fixtures/program.cpp)
target_link_libraries(program PRIVATE new_runtime warnings)
set_target_properties(program PROPERTIES SKIP_BUILD_RPATH ON RUNTIME_OUTPUT_DIRECTORY ${fixtures}/app)
add_dependencies(fixtures program)

add_library(harness STATIC support/advice_cases.cpp support/harness.cpp support/image_builder.cpp support/kind_cases.cpp support/log_cases.cpp support/made_up_facts.cpp
    support/python_environment.cpp support/readers.cpp)
target_link_libraries(harness PUBLIC core Qt6::Test)
target_compile_definitions(harness PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" FIXTURES_FOLDER="${fixtures}"
    PUBLIC TOOLKIT_FOLDER="${TOOLKIT}" RECORD_COMPILER="$<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:$<TARGET_FILE:compile-records>>")
target_compile_options(harness PRIVATE ${unoptimised})
compile_by_folder(harness)
add_dependencies(harness fixtures gputriage)

# One executable for many test classes, and one CTest test for each class.
function(add_tests name main)
    add_executable(${name} ${main} ${ARGN})
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    target_link_libraries(${name} PRIVATE harness)
    target_compile_options(${name} PRIVATE ${unoptimised})
    # Qt Test's headers cost more than most tests' own code.
    compile_by_folder(${name} tests/rules tests/collect tests/formats tests/support tests)
    foreach(source IN LISTS ARGN)
        file(STRINGS ${source} line REGEX "^TRIAGE_TEST")
        string(REGEX REPLACE "TRIAGE_TEST\\((.*)\\)" "\\1" class "${line}")
        add_test(NAME ${class} COMMAND ${name} ${class})
        set_tests_properties(${class} PROPERTIES TIMEOUT 900 LABELS ${name})
        if(NOT WIN32)
            set_tests_properties(${class} PROPERTIES ENVIRONMENT "QT_QPA_PLATFORM=offscreen;QTEST_FUNCTION_TIMEOUT=900000")
        endif()
    endforeach()
endfunction()

file(GLOB_RECURSE core_tests CONFIGURE_DEPENDS *_test.cpp)
list(FILTER core_tests EXCLUDE REGEX "/tests/ui/[a-z_/]+\\.cpp$")
add_tests(core-tests support/core_main.cpp ${core_tests})

if(GPUTRIAGE_WINDOW)
    file(GLOB_RECURSE window_tests CONFIGURE_DEPENDS ui/*_test.cpp)
    add_tests(window-tests support/window_main.cpp ${window_tests})
    target_link_libraries(window-tests PRIVATE ui)
    if(GPUTRIAGE_SANITIZE STREQUAL thread)
        target_sources(window-tests PRIVATE support/qt_hand_overs.cpp)
        file(STRINGS support/qt_hand_overs.cpp wrapped REGEX "^#define")
        list(TRANSFORM wrapped REPLACE ".*\"(.+)\"" "LINKER:--wrap=\\1")
        target_link_options(window-tests PRIVATE ${wrapped})
    endif()

    add_executable(window-bench bench/window_bench.cpp)
    target_link_libraries(window-bench PRIVATE ui)
endif()
