# Libraries are found by header and file, since their packages differ between distributions and release builds.
add_library(dependencies INTERFACE)

foreach(header IN ITEMS CL/cl_icd.h CLI/CLI.hpp archive.h fmt/format.h lz4.h nlohmann/json.hpp pugixml.hpp re2/re2.h
        toml++/toml.h unicode/ucsdet.h yaml.h zstd.h)
    string(MAKE_C_IDENTIFIER INCLUDE_${header} variable)
    find_path(${variable} ${header} REQUIRED)
    target_include_directories(dependencies SYSTEM INTERFACE ${${variable}})
endforeach()
target_compile_definitions(dependencies INTERFACE FMT_HEADER_ONLY)

# Only the charset detector is wanted from this large library, and loading all of it would slow every start.
find_library(LIBRARY_icui18n NAMES libicui18n.a icui18n icuin REQUIRED)

set(libraries archive re2 pugixml yaml zstd lz4 icui18n icuuc)
if(GPUTRIAGE_STATIC_RUNTIME)
    list(APPEND libraries lzma bz2 z icudata)
    target_compile_definitions(dependencies INTERFACE LIBARCHIVE_STATIC U_STATIC_IMPLEMENTATION YAML_DECLARE_STATIC)
endif()
foreach(name IN LISTS libraries)
    find_library(LIBRARY_${name} ${name} REQUIRED)
    target_link_libraries(dependencies INTERFACE ${LIBRARY_${name}})
endforeach()

# For the names that Microsoft's compiler gives to C++ functions. LLVM's demangler is a small archive that needs no other part.
if(WIN32)
    target_link_libraries(dependencies INTERFACE imagehlp)
else()
    file(GLOB llvm_folders /usr/lib/llvm-*)
    find_library(LIBRARY_demangle libLLVMDemangle.a PATHS ${llvm_folders} PATH_SUFFIXES lib REQUIRED)
    find_path(INCLUDE_demangle llvm/Demangle/Demangle.h PATHS ${llvm_folders} PATH_SUFFIXES include REQUIRED)
    target_include_directories(dependencies SYSTEM INTERFACE ${INCLUDE_demangle})
    target_link_libraries(dependencies INTERFACE ${LIBRARY_demangle})
endif()

# SHA-256 with the processor's own instructions, for the layers of images. The static archive gives that part alone.
if(WIN32)
    target_link_libraries(dependencies INTERFACE bcrypt)
else()
    find_library(LIBRARY_crypto NAMES libcrypto.a crypto REQUIRED)
    target_link_libraries(dependencies INTERFACE ${LIBRARY_crypto})
endif()

# libunwind reads the stack of a watched process, as dbghelp does on Windows. Debian's has the C++ runtime's own
# unwinding functions too, so the runtime comes before it.
if(WIN32)
    target_link_libraries(dependencies INTERFACE dbghelp)
else()
    find_path(INCLUDE_unwind libunwind-ptrace.h REQUIRED)
    target_include_directories(dependencies SYSTEM INTERFACE ${INCLUDE_unwind})
    if(NOT GPUTRIAGE_STATIC_RUNTIME)
        target_link_libraries(dependencies INTERFACE -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state)
    endif()
    foreach(name IN ITEMS unwind-ptrace unwind-generic unwind)
        find_library(LIBRARY_${name} ${name} REQUIRED)
        target_link_libraries(dependencies INTERFACE ${LIBRARY_${name}})
    endforeach()
endif()

# Wheels unpack faster with it. A program that must run anywhere can take only a static one.
find_library(LIBRARY_isal isal)
if(LIBRARY_isal AND (NOT GPUTRIAGE_STATIC_RUNTIME OR LIBRARY_isal MATCHES "\\.a$"))
    target_link_libraries(dependencies INTERFACE ${LIBRARY_isal})
    set(isal_definition GPUTRIAGE_ISAL)
endif()

find_package(Threads REQUIRED)
target_link_libraries(dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

if(GPUTRIAGE_WINDOW)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
endif()
if(GPUTRIAGE_TESTS)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
endif()

# Only nvcc and the headers are used, so this also serves cross builds. Nothing links a toolkit library.
set(NVCC "")
if(GPUTRIAGE_USE_TOOLKIT AND NOT CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit)
    find_program(GPUTRIAGE_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
    if(GPUTRIAGE_NVCC)
        # An nvcc that refuses this host's compiler counts as none.
        execute_process(COMMAND ${GPUTRIAGE_NVCC} -ptx ${PROJECT_SOURCE_DIR}/resources/kernels/fill.cu -o ${PROJECT_BINARY_DIR}/nvcc-check.ptx
            RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
        execute_process(COMMAND ${GPUTRIAGE_NVCC} --list-gpu-code OUTPUT_VARIABLE codes ERROR_QUIET)
        string(REGEX MATCHALL "[0-9]+" NVCC_ARCHITECTURES "${codes}")
        if(NOT failed AND NVCC_ARCHITECTURES)
            file(REAL_PATH ${GPUTRIAGE_NVCC} NVCC)
            cmake_path(GET NVCC PARENT_PATH TOOLKIT)
            cmake_path(GET TOOLKIT PARENT_PATH TOOLKIT)
        endif()
    endif()
endif()
message(STATUS "nvcc for trial kernels and fixtures: ${NVCC}")
