# The part of ICU that detects and converts text, as static archives. ICU's own build makes all of it and, for another
# system, needs a native build first.
cmake_minimum_required(VERSION 3.25)
project(release_icu C CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-w)
include_directories(${ICU}/common ${ICU}/i18n)
add_compile_definitions(U_STATIC_IMPLEMENTATION U_ENABLE_DYLOAD=0 UCONFIG_NO_FILE_IO=1 UCONFIG_NO_NORMALIZATION=1)

function(icu_library name folder)
    list(TRANSFORM ARGN REPLACE .+ ${ICU}/${folder}/\\0.cpp)
    add_library(${name} STATIC ${ARGN})
    string(TOUPPER U_${folder}_IMPLEMENTATION definition)
    target_compile_definitions(${name} PRIVATE ${definition})
endfunction()

icu_library(icui18n i18n csdetect csmatch csr2022 csrecog csrmbcs csrsbcs csrucode csrutf8 inputext ucln_in ucsdet)
# What the detector, the converters and u_getIntPropertyValue need, as a link map shows it.
icu_library(icuuc common
    appendable charstr cmemory cstring emojiprops putil stringpiece uarrsort ubidi_props ucase uchar ucharstrie
    ucharstrieiterator ucln_cmn ucmndata ucnv ucnv2022 ucnv_bld ucnv_cb ucnv_cnv ucnv_ct ucnv_err ucnv_ext ucnv_io
    ucnv_lmb ucnv_u16 ucnv_u32 ucnv_u7 ucnv_u8 ucnvbocu ucnvhz ucnvisci ucnvlat1 ucnvmbcs ucnvscsu ucptrie udata
    udatamem udataswp uenum uhash uinvchar umapfile umath umutex unistr uobject uprops ustr_cnv ustrfmt ustring
    ustrtrns utf_impl utrace utrie2 uvectr32)
if(WIN32)
    target_sources(icuuc PRIVATE windows_stubs.cpp)
endif()

find_program(ICUPKG icupkg PATHS /usr/sbin REQUIRED)
find_program(GENCCODE genccode PATHS /usr/sbin REQUIRED)
file(GLOB all_data ${ICU}/data/in/icudt*l.dat)
cmake_path(GET all_data STEM package)
set(kept ${CMAKE_CURRENT_SOURCE_DIR}/converters.txt)
add_custom_command(OUTPUT ${package}_dat.c DEPENDS ${kept} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory items
    COMMAND ${ICUPKG} --extract ${kept} --destdir items ${all_data}
    COMMAND ${ICUPKG} --add ${kept} --sourcedir items new ${package}.dat
    COMMAND ${GENCCODE} ${package}.dat)
add_library(icudata STATIC ${package}_dat.c)
# The library looks for its data under a name without the letter for the byte order.
string(REGEX REPLACE l$ _dat entry_point ${package})
target_compile_definitions(icudata PRIVATE ${package}_dat=${entry_point})

install(TARGETS icui18n icuuc icudata DESTINATION lib)
install(DIRECTORY ${ICU}/common/unicode DESTINATION include)
install(FILES ${ICU}/i18n/unicode/ucsdet.h DESTINATION include/unicode)
