#include "core/base/version.h"

#include "core/base/text.h"

namespace triage {

Version::Version(std::string_view text) {
    while (count_ < parts_.size() && !text.empty() && is_digit(text.front())) {
        const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
        parts_.at(count_++) = to_int(digits);
        text.remove_prefix(digits.size());
        if (!text.starts_with('.'))
            break;
        text.remove_prefix(1);
    }
}

Version Version::from_cudnn(long long number) {
    const long long scale = number >= 90000 ? 10000 : 1000;
    return Version(std::to_string(number / scale) + "." + std::to_string(number % scale / 100) + "." +
                   std::to_string(number % 100));
}

std::string Version::text() const {
    std::string result;
    // NVIDIA writes its drivers' versions with two digits a part: 450.80.02.
    const bool is_driver = first() >= 300 && first() < 1000;
    for (std::size_t i = 0; i < count_; ++i)
        result +=
            std::string(i > 0 ? "." : "") + (is_driver && parts_.at(i) < 10 ? "0" : "") + std::to_string(parts_.at(i));
    return result;
}

}  // namespace triage
