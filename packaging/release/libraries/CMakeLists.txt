# The small libraries of a release, as static archives. They need no configuration,
# so one project builds them all and skips their own slow feature checks.
cmake_minimum_required(VERSION 3.25)
project(release_libraries C CXX)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_STANDARD 17)

function(release_library name folder)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "INTO" "CODE;HEADERS")
    list(TRANSFORM arg_CODE PREPEND ${SOURCES}/${folder}/)
    list(TRANSFORM arg_HEADERS PREPEND ${SOURCES}/${folder}/)
    file(GLOB code ${arg_CODE})
    add_library(${name} STATIC ${code})
    target_include_directories(${name} PRIVATE ${SOURCES}/${folder})
    install(TARGETS ${name} DESTINATION lib)
    install(FILES ${arg_HEADERS} DESTINATION include/${arg_INTO})
endfunction()

release_library(z zlib HEADERS zlib.h zconf.h
    CODE adler32.c compress.c crc32.c deflate.c inf*.c trees.c uncompr.c zutil.c)
release_library(bz2 bzip2 HEADERS bzlib.h
    CODE blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
release_library(lz4 lz4/lib HEADERS lz4.h CODE lz4.c)
release_library(zstd libzstd/lib HEADERS zstd.h zstd_errors.h CODE common/*.c compress/*.c decompress/*.c)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM)
release_library(pugixml pugixml/src HEADERS pugixml.hpp pugiconfig.hpp CODE pugixml.cpp)
release_library(re2 re2 INTO re2 HEADERS re2/re2.h re2/set.h re2/stringpiece.h
    CODE re2/*.cc util/rune.cc util/strutil.cc)
