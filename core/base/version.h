#pragma once

#include <array>
#include <compare>
#include <string>
#include <string_view>

namespace triage {

/// Dotted numbers, compared as numbers: 535.104 is newer than 535.54.
class Version {
public:
    Version() = default;
    Version(int first, int second) : parts_{first, second}, count_(2) {}
    /// Reads the leading numbers and ignores what follows them; text without any gives an empty version.
    explicit Version(std::string_view text);

    /// 11020 is CUDA 11.2.
    static Version from_cuda(int number) { return {number / 1000, number % 1000 / 10}; }
    /// 8907 is cuDNN 8.9.7, and 91900 is 9.19.0.
    static Version from_cudnn(long long number);

    explicit operator bool() const { return count_ > 0; }
    int first() const { return parts_[0]; }
    int second() const { return parts_[1]; }
    std::size_t count() const { return count_; }
    /// The first two numbers.
    Version release() const { return count_ > 0 ? Version(first(), second()) : Version(); }
    std::string text() const;

    bool operator==(const Version& other) const { return parts_ == other.parts_; }
    std::strong_ordering operator<=>(const Version& other) const { return parts_ <=> other.parts_; }

private:
    std::array<int, 4> parts_{};
    std::size_t count_ = 0;
};

}  // namespace triage
