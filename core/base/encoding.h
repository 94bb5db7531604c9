#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace triage {

/// Turns saved text (UTF-8, UTF-16, UTF-32, GB18030 or Latin-1) into UTF-8, a piece at a time.
class TextDecoder {
public:
    /// The first piece decides between wide and byte encodings. A character cut at the end waits for the next.
    std::string decode(std::string_view piece, bool last);

private:
    enum class Units { bytes, utf16_little, utf16_big, utf32_little };

    static Units detect(std::string_view& start);

    std::optional<Units> units_;
    std::string pending_;
};

std::string decode_text(std::string_view bytes);

/// Whether decoded text has so many control or broken characters that it was never text.
bool looks_binary(std::string_view decoded);

}  // namespace triage
