#include "core/base/containers.h"
#include "core/loader/windows_loader.h"

namespace triage {

std::optional<std::pair<int, std::string>> WindowsLoader::unresolved(int provider, std::string symbol, EdgeKind kind) {
    constexpr int longest_chain = 16;
    for (int step = 0; step < longest_chain; ++step) {
        if (binary_of(provider) == nullptr)
            return std::nullopt;
        const std::string* forwarder = pe_of(provider).find_export(symbol);
        if (forwarder == nullptr)
            break;
        const std::size_t dot = forwarder->rfind('.');
        if (dot == std::string::npos)
            return std::nullopt;
        symbol = forwarder->substr(dot + 1);
        provider = request_dll(forwarder->substr(0, dot), provider, kind);
    }
    return std::pair(provider, symbol);
}

/// Binding happens during the walk, since a forwarder loads its DLL only if it is used.
void WindowsLoader::bind_imports(int object, EdgeKind kind) {
    for (const PeImport& import : pe_of(object).imports) {
        if (import.delayed != (kind == EdgeKind::delay))
            continue;
        const int provider = request_dll(import.dll, object, kind);
        std::map<int, Strings> lacking;
        for (const std::string& symbol : import.symbols) {
            files_.throw_if_cancelled();
            if (const auto end = unresolved(provider, symbol, kind))
                lacking[end->first].push_back(end->second);
        }
        for (auto& [library, symbols] : lacking) {
            // Programs delay-load Windows' newer functions in order to run where they are absent.
            if (is_system(library) && (import.delayed || is_system(object)))
                continue;
            LoadFault& fault = add_fault(FaultKind::symbol, library, object);
            fault.symbols = std::move(symbols);
            fault.lazy = import.delayed;
        }
    }
}

}  // namespace triage
