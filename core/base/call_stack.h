#pragma once

#include <string>
#include <vector>

namespace triage {

struct NativeFrame {
    std::string library;   ///< Its path. Empty for code that is in no file, such as a JIT's.
    std::string function;  ///< Empty where the library has no name for it.
};

struct PythonFrame {
    std::string file;
    int line = 0;
    std::string function;
};

/// Where a thread is, innermost first.
struct CallStack {
    std::vector<NativeFrame> frames;
    std::vector<PythonFrame> python;
};

}  // namespace triage
