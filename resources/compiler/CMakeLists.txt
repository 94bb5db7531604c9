# Turns the TOML records into the bytes that the program carries. It runs during the build, so a cross build configures
# this folder by itself, for the machine that builds.
cmake_minimum_required(VERSION 3.25)
if(NOT PROJECT_NAME)
    project(compile-records LANGUAGES CXX)
endif()
cmake_path(SET top NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(compile-records ${sources} ${top}/core/knowledge/record_pack.cpp ${top}/core/base/text.cpp
    ${top}/core/base/enum_names.cpp ${top}/core/base/version.cpp)
find_path(INCLUDE_TOML toml++/toml.h REQUIRED)
find_path(INCLUDE_FMT fmt/format.h REQUIRED)
target_include_directories(compile-records SYSTEM PRIVATE ${INCLUDE_TOML} ${INCLUDE_FMT})
target_include_directories(compile-records PRIVATE ${top})
target_compile_features(compile-records PRIVATE cxx_std_20)
target_compile_definitions(compile-records PRIVATE FMT_HEADER_ONLY)
# Optimising it would take longer than all its runs.
target_compile_options(compile-records PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
set_target_properties(compile-records PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_EXTENSIONS OFF)
if(TARGET warnings)
    target_link_libraries(compile-records PRIVATE warnings)
endif()
