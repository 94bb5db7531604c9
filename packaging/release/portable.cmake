# Builds for glibc 2.17 with conda-forge's compiler, which build-libraries installs.
set(toolchain $ENV{GPUTRIAGE_PORTABLE_TOOLCHAIN})
set(CMAKE_C_COMPILER ${toolchain}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${toolchain}/bin/x86_64-conda-linux-gnu-g++)
list(APPEND CMAKE_FIND_ROOT_PATH ${toolchain}/x86_64-conda-linux-gnu/sysroot)
include(${CMAKE_CURRENT_LIST_DIR}/only_target_libraries.cmake)
