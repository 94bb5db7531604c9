#include <fstream>
#include <iostream>

#include "core/knowledge/record_pack.h"
#include "resources/compiler/record_reader.h"

int main(int count, char** arguments) {
    try {
        if (count < 3)
            throw std::runtime_error("usage: compile-records OUTPUT RECORDS.toml...");
        triage::RecordReader reader;
        const std::string bytes = triage::pack_records(reader.read({arguments + 2, arguments + count}));
        if (!(std::ofstream(arguments[1], std::ios::binary) << bytes << std::flush))
            throw std::runtime_error(std::string(arguments[1]) + " could not be written");
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
