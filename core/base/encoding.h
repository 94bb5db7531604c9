#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace triage {

/// Turns a stream of bytes into UTF-8 through ICU. Where the stream is cut into pieces changes nothing.
class TextStream {
public:
    /// An empty `encoding` is detected. Throws Failure for a name that ICU does not know.
    explicit TextStream(const std::string& encoding = {});
    TextStream(TextStream&&) noexcept;
    TextStream& operator=(TextStream&&) noexcept;
    ~TextStream();

    /// Some of the text may be held back until a later piece, or the last.
    std::string decode(std::string_view piece, bool last);
    /// Empty unless the text was detected as something other than Unicode or ASCII.
    const std::string& guessed_encoding() const { return guessed_encoding_; }

private:
    class Converter;

    std::string decode_undecided(std::string_view piece, bool last);

    std::unique_ptr<Converter> converter_;
    std::string undecided_;
    std::string guessed_encoding_;
    bool at_start_ = true;
};

/// For text whose encoding nobody states.
std::string decode_text(std::string_view bytes);
/// For formats that prescribe UTF-8 or ASCII. Nothing is guessed, but a byte-order mark is obeyed, as PowerShell saves
/// redirected output as UTF-16.
std::string decode_unicode(std::string_view bytes);

inline constexpr std::size_t binary_sample_size = 8192;

/// Whether the start of decoded text has so many control characters that it was never text.
bool looks_binary(std::string_view decoded);

}  // namespace triage
