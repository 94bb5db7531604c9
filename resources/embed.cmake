# Writes OUTPUT, a C++ file that holds the files listed in LIST (lines of "name|path").
file(STRINGS ${LIST} entries ENCODING UTF-8)
set(arrays "")
set(rows "")
foreach(entry IN LISTS entries)
    string(REPLACE "|" ";" entry "${entry}")
    list(GET entry 0 name)
    list(GET entry 1 path)
    string(MAKE_C_IDENTIFIER ${name} array)
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
    string(APPEND rows "        {\"${name}\", {reinterpret_cast<const char*>(${array}), sizeof ${array}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"core/base/embedded.h\"\n${arrays}
std::span<const triage::EmbeddedFile> triage::embedded_files() {
    static const EmbeddedFile files[] = {\n${rows}    };
    return files;
}\n")
