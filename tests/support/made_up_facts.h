#pragma once

#include "core/model/facts.h"

/// Facts of machines and files that no test can have at hand.
namespace triage::test {

/// One x86-64 Linux file whose load ran into a fault.
Facts loading(const LoadFault& fault);
/// A library with one module of these images, judged for a target.
Facts holding(const std::vector<Image>& images, const Target& target);
/// A machine whose CUDA probe has finished, with its cards as the targets.
Facts probing(Machine machine, const std::vector<Device>& devices = {});
/// The same with one T4 that CUDA can use, and this result of its trial kernel.
Facts trying(const Trial& kernel, Machine machine = {});

inline const PciCard t4_card{.name = "Tesla T4", .sm = 75};
inline const DriverLibrary absent_driver{.tried = true, .load_error = "No such file"};
inline DriverLibrary driver_giving(int code) {
    return {.tried = true, .loaded = true, .init_code = code};
}

}  // namespace triage::test
