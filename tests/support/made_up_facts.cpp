#include "tests/support/made_up_facts.h"

#include "core/collect/machine/machine_facts.h"

namespace triage::test {

Facts loading(const LoadFault& fault) {
    return {.files = {{.path = "/opt/app/run", .format = "elf", .machine = "x86-64", .faults = {fault}}}};
}

Facts holding(const std::vector<Image>& images, const Target& target) {
    return {.targets = {target},
            .gpu_libraries = {{.name = "libops.so", .code = {.groups = {{.images = images, .count = 1}}}}}};
}

Facts probing(Machine machine, const std::vector<Device>& devices) {
    machine.platform = Platform::gnu_linux;
    machine.probes.push_back({.name = "CUDA"});
    return {.targets = targets_of(machine, devices), .devices = devices, .machine = machine};
}

Facts trying(const Trial& kernel, Machine machine) {
    machine.inspected = true;
    machine.cuda.loaded = true;
    return probing(machine, {{.name = "Tesla T4", .sm = 75, .kernel = kernel}});
}

}  // namespace triage::test
