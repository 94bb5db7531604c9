file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tables/* report/* kernels/*)
set(listing "")
set(inputs "")
foreach(name IN LISTS names)
    string(APPEND listing "${name}|${CMAKE_CURRENT_SOURCE_DIR}/${name}\n")
    list(APPEND inputs ${name})
endforeach()

if(CMAKE_CROSSCOMPILING)
    include(ExternalProject)
    ExternalProject_Add(compile-records SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/compiler BINARY_DIR compiler INSTALL_COMMAND ""
        BUILD_ALWAYS ON CMAKE_ARGS -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
        BUILD_BYPRODUCTS ${CMAKE_CURRENT_BINARY_DIR}/compiler/compile-records)
    set(compiler ${CMAKE_CURRENT_BINARY_DIR}/compiler/compile-records)
else()
    add_subdirectory(compiler)
    set(compiler compile-records)
endif()
file(GLOB records CONFIGURE_DEPENDS applications/*.toml faults/*.toml logs/*.toml packages/*.toml text/*.toml)
set(pack ${CMAKE_CURRENT_BINARY_DIR}/records.pack)
add_custom_command(OUTPUT ${pack} DEPENDS ${compiler} ${records} COMMAND ${compiler} ${pack} ${records} VERBATIM
    COMMENT "Validating and packing the records")
string(APPEND listing "records|${pack}\n")
list(APPEND inputs ${pack})

# One fatbin for each cell of the trial grid. They are not compressed, as drivers before R550 cannot read zstd.
if(NVCC)
    set(targets ${NVCC_ARCHITECTURES})
    if(100 IN_LIST targets)
        list(APPEND targets 90a 100a 120a)
    endif()
    if(103 IN_LIST targets)
        list(APPEND targets 100f 120f)
    endif()
    foreach(target IN LISTS targets)
        foreach(code IN ITEMS sm_${target} compute_${target})
            set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/${code}.fatbin)
            add_custom_command(OUTPUT ${fatbin} DEPENDS kernels/fill.cu VERBATIM
                COMMAND ${NVCC} -fatbin --no-compress -Wno-deprecated-gpu-targets -gencode arch=compute_${target},code=${code}
                        ${CMAKE_CURRENT_SOURCE_DIR}/kernels/fill.cu -o ${fatbin})
            string(APPEND listing "kernels/${code}.fatbin|${fatbin}\n")
            list(APPEND inputs ${fatbin})
        endforeach()
    endforeach()
endif()

set(list_file ${CMAKE_CURRENT_BINARY_DIR}/files.txt)
file(CONFIGURE OUTPUT ${list_file} CONTENT "${listing}")
add_custom_command(OUTPUT embedded_files.cpp DEPENDS ${inputs} ${list_file} embed.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DLIST=${list_file} -DOUTPUT=embedded_files.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
add_library(resources STATIC embedded_files.cpp)
target_link_libraries(resources PRIVATE settings)
