#include "core/collect/run/instruction_sets.h"

#include "core/base/containers.h"

namespace triage {
namespace {

/// What the VEX and EVEX prefixes have in common. See Intel's manual, volume 2, chapter 2.
struct VectorOpcode {
    unsigned map = 1;     ///< 1 to 3 stand for the escapes 0F, 0F38 and 0F3A.
    unsigned prefix = 0;  ///< 1 to 3 stand for 66, F3 and F2.
    unsigned opcode = 0;

    bool is_in(unsigned of_map, unsigned first, unsigned last) const {
        return map == of_map && opcode >= first && opcode <= last;
    }
};

std::string of_evex(const VectorOpcode& op) {
    if (op.map == 5 || op.map == 6)
        return "AVX-512 FP16";
    if ((op.is_in(2, 0x52, 0x52) || op.is_in(2, 0x72, 0x72)) && op.prefix >= 2)
        return "AVX-512 BF16";
    if (op.is_in(2, 0x50, 0x53) && op.prefix == 1)
        return "AVX-512 VNNI";
    return op.is_in(2, 0x68, 0x68) ? "AVX-512 VP2INTERSECT" : "AVX-512 (a later part of it)";
}

std::string of_vex(const VectorOpcode& op, const std::function<bool(std::string_view)>& offers) {
    if (op.is_in(2, 0x49, 0x4B) || op.is_in(2, 0x5C, 0x5E) || op.is_in(2, 0x6C, 0x6C))
        return "AMX";
    if (op.is_in(3, 0x5C, 0x5F) || op.is_in(3, 0x68, 0x7F))
        return "FMA4";
    if (!offers("avx"))
        return "AVX";
    if (op.is_in(2, 0x50, 0x53))
        return "AVX-VNNI";
    if (op.is_in(2, 0x96, 0xBF) && !offers("fma"))
        return "FMA";
    if (!offers("avx2"))
        return "AVX2";
    // The mask registers' instructions came with AVX-512, in the older encoding.
    return op.is_in(1, 0x41, 0x4B) || op.is_in(1, 0x90, 0x99) ? "AVX-512" : "";
}

}  // namespace

std::string lacking_extension(std::string_view code, const std::function<bool(std::string_view)>& offers) {
    const auto byte = [&code](std::size_t at) -> unsigned {
        return at < code.size() ? static_cast<unsigned char>(code[at]) : 0;
    };
    while (has(std::initializer_list<unsigned>{0x66, 0xF2, 0xF3, 0x2E, 0x3E, 0x64, 0x65, 0x67}, byte(0)) ||
           byte(0) >> 4 == 4)
        code.remove_prefix(1);
    switch (byte(0)) {
        case 0x62:
            return offers("avx512f") ? of_evex({byte(1) & 7, byte(2) & 3, byte(4)}) : "AVX-512";
        case 0xC4:
            return of_vex({byte(1) & 31, byte(2) & 3, byte(3)}, offers);
        case 0xC5:
            return of_vex({1, byte(1) & 3, byte(2)}, offers);
        case 0x8F:
            return "XOP";
        case 0xD5:
            return "APX";
        case 0x0F:
            break;
        default:
            return {};
    }
    if (byte(1) == 0x78 || byte(1) == 0x79 || byte(1) == 0x2B)
        return "SSE4a";
    if (byte(1) == 0x0E || byte(1) == 0x0F)
        return "3DNow!";
    if (byte(1) == 0x38 && byte(2) >= 0xC8)
        return byte(2) <= 0xCD ? "SHA" : byte(2) < 0xF0 ? "AES" : "SSE4.2";
    return byte(1) == 0x38 || byte(1) == 0x3A || byte(1) == 0xB8 ? "SSE4.2" : "";
}

bool processor_offers([[maybe_unused]] std::string_view feature) {
#if defined(__x86_64__) && defined(__GNUC__)
    return (feature == "avx" && __builtin_cpu_supports("avx")) ||
           (feature == "avx2" && __builtin_cpu_supports("avx2")) ||
           (feature == "fma" && __builtin_cpu_supports("fma")) ||
           (feature == "avx512f" && __builtin_cpu_supports("avx512f"));
#else
    return false;
#endif
}

}  // namespace triage
