#include "core/present/addresses.h"

#include "core/base/containers.h"
#include "core/base/text.h"
#include "core/present/matches.h"

namespace triage {
namespace {

/// cuRAND 10.3.9.90 and TensorRT 10.0.1.6 are also private addresses, so the words around them decide.
bool is_ip_address(const std::string& quad, std::string_view left, std::string_view right, bool is_free_text) {
    static const RE2 network(
        R"((?i:://|@|\b(?:ip|ipv4|inet|host|hostname|peer|server|node|proxy|endpoint|eth\d|ib\d)|addr|address|connect\w* to)\W{0,4}$)",
        RE2::Latin1);
    static const RE2 port(R"(^(?::\d{2}|<\d|/\d\d\b|', \d))", RE2::Latin1);
    static const RE2 version(
        R"((?i:(?:[-_./]|==|[<>~!]=)|(?:\blib\w*|\bn?cu[\w-]*|nvidia[\w-]*|tensorrt[\w-]*|trt|nvinfer|opencv[\w-]*|version|driver|\bver|got|found|expected|\bv)[\s:=('"]*)$)",
        RE2::Latin1);
    const Strings parts = split(quad, ".");
    const int first = to_int(parts[0]);
    left.remove_prefix(left.size() - std::min<std::size_t>(left.size(), 60));
    if (first == 0 || first == 127 || any_of(parts, [](const std::string& part) { return to_int(part) > 255; }) ||
        (right.size() > 1 && right[0] == '.' && is_digit(right[1])))
        return false;
    if (RE2::PartialMatch({left.data(), left.size()}, network) || RE2::PartialMatch({right.data(), right.size()}, port))
        return true;
    // No library counts this high.
    if (first >= 40)
        return !left.ends_with('.');
    return is_free_text && (first == 10 || to_int(parts[1]) > 40 || to_int(parts[2]) > 120) &&
           !RE2::PartialMatch({left.data(), left.size()}, version);
}

}  // namespace

std::string mask_addresses(std::string text, bool is_free_text) {
    // A versioned symbol, "cudaFree@libcudart.so.12", looks like one.
    static const RE2 mail(
        R"(()([\w.+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}|[\w.+-]+ \[?at\]? [\w-]+(?: \[?dot\]? \w+)+)\b)", RE2::Latin1);
    static const RE2 quad(R"(()\b(\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3})\b)", RE2::Latin1);
    static const RE2 others(
        R"((?i)\b(?:(?:[23][0-9a-f]{3}|f[cde][0-9a-f]{2})(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4})*::(?:[0-9a-f]{1,4}:)*[0-9a-f]{1,4})|[0-9a-f]{2}(?::[0-9a-f]{2}){5})\b)",
        RE2::Latin1);
    // Clouds name a machine after its address.
    static const RE2 dashed(R"(\b(?:ip|ec2|VM)(?:-\d{1,3}){4}\b)", RE2::Latin1);
    static const RE2 uuid(R"([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\b(GPU-|MIG-)[0-9a-f]{8}[0-9a-f-]*)",
                          RE2::Latin1);
    static const RE2 serial(
        R"(((?i:\bserial(?:[ _]?number| no\.?)?|\bS/N|序列号)["']? *[:=] *["']?|(?i:\bserial(?: number)?) )[\w-]*\d[\w-]*)",
        RE2::Latin1);
    text = rewrite_matches(text, mail, [](const Match& match) {
        const bool is_other = glob_match_any({"*.so", "*.dll", "*.service", "git@*"}, match.value);
        return is_other || match.left.ends_with("://") ? match.value : "EMAIL";
    });
    text = rewrite_matches(text, quad, [is_free_text](const Match& match) {
        return is_ip_address(match.value, match.left, match.right, is_free_text) ? "IP" : match.value;
    });
    RE2::GlobalReplace(&text, others, "IP");
    RE2::GlobalReplace(&text, dashed, "HOST");
    RE2::GlobalReplace(&text, uuid, "\\1UUID");
    RE2::GlobalReplace(&text, serial, "\\1SERIAL");
    return text;
}

}  // namespace triage
