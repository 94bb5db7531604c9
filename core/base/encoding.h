#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace triage {

/// Turns a stream of bytes into UTF-8 through ICU. Where the stream is cut into pieces changes nothing.
class TextStream {
public:
    /// An empty `encoding` is left to ICU's detector. Throws Failure for a name that ICU does not know.
    explicit TextStream(const std::string& encoding = {});
    TextStream(TextStream&&) noexcept;
    TextStream& operator=(TextStream&&) noexcept;
    ~TextStream();

    /// The first pieces are held back until the detector has seen enough. Bytes that are text in no encoding give none.
    std::string decode(std::string_view piece, bool last);
    /// Empty if one was named, or none is detected yet.
    const std::string& detected_encoding() const { return detected_encoding_; }

private:
    class Converter;

    std::unique_ptr<Converter> converter_;
    std::string held_;
    std::string detected_encoding_;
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
