file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "os/[a-z_/]+_posix\\.cpp$")
else()
    list(FILTER sources EXCLUDE REGEX "os/[a-z_/]+_windows\\.cpp$")
endif()
if(NVCC AND NOT CMAKE_CROSSCOMPILING AND NOT TOOLKIT STREQUAL "/usr")
    set_source_files_properties(probe/vendor_conformance.cpp PROPERTIES
        COMPILE_OPTIONS "$<IF:$<BOOL:${MSVC}>,/external:I,-isystem>${TOOLKIT}/include")
endif()

add_library(core STATIC ${sources})
target_link_libraries(core PUBLIC settings dependencies PRIVATE resources)
set_source_files_properties(engine/session.cpp PROPERTIES COMPILE_DEFINITIONS GPUTRIAGE_VERSION="${PROJECT_VERSION}")
