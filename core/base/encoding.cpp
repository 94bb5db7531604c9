#include "core/base/encoding.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include <array>
#include <utility>

#include "core/base/failure.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

/// The detector reads about 9 MB a second, so it is given only the start of a long text.
constexpr std::size_t detected_from = 256 << 10;

icu::LocalUConverterPointer open_converter(const char* encoding) {
    UErrorCode status = U_ZERO_ERROR;
    return icu::LocalUConverterPointer(ucnv_open(encoding, &status));
}

/// ICU's best answer, of those that it has a converter for.
std::string detect_encoding(std::string_view bytes) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
    ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<int>(bytes.size()), &status);
    int count = 0;
    const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
    for (int i = 0; i < count; ++i) {
        if (const char* name = ucsdet_getName(matches[i], &status); open_converter(name).isValid())
            return name;
    }
    return {};
}

}  // namespace

class TextStream::Converter {
public:
    explicit Converter(const std::string& encoding) : from_(open_converter(encoding.c_str())) {
        if (!from_.isValid())
            throw Failure("error.encoding-unknown", {{"name", encoding}});
    }

    std::string convert(std::string_view bytes, bool last) {
        std::string text;
        text.reserve(bytes.size());
        std::array<char, 16384> buffer{};
        const char* source = bytes.empty() ? "" : bytes.data();
        const char* const source_end = source + bytes.size();
        for (UErrorCode status = U_BUFFER_OVERFLOW_ERROR; status == U_BUFFER_OVERFLOW_ERROR;) {
            status = U_ZERO_ERROR;
            char* target = buffer.data();
            ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, buffer.data() + buffer.size(), &source,
                           source_end, pivot_.data(), &pivot_read_, &pivot_written_, pivot_.data() + pivot_.size(), 0,
                           last ? 1 : 0, &status);
            text.append(buffer.data(), target);
        }
        return text;
    }

private:
    icu::LocalUConverterPointer from_;
    icu::LocalUConverterPointer to_ = open_converter("UTF-8");
    std::array<UChar, 4096> pivot_{};
    UChar* pivot_read_ = pivot_.data();
    UChar* pivot_written_ = pivot_.data();
};

TextStream::TextStream(const std::string& encoding)
    : converter_(encoding.empty() ? nullptr : std::make_unique<Converter>(encoding)) {}
TextStream::TextStream(TextStream&&) noexcept = default;
TextStream& TextStream::operator=(TextStream&&) noexcept = default;
TextStream::~TextStream() = default;

std::string TextStream::decode(std::string_view piece, bool last) {
    std::string first_pieces;
    if (!converter_) {
        if (held_.append(piece).size() < detected_from && !last)
            return {};
        first_pieces.swap(held_);
        piece = first_pieces;
        detected_encoding_ = detect_encoding(piece.substr(0, detected_from));
        if (detected_encoding_.empty())
            return {};
        converter_ = std::make_unique<Converter>(detected_encoding_);
    }
    std::string text = converter_->convert(piece, last);
    // ICU passes a byte-order mark on as a character.
    constexpr std::string_view mark = "\uFEFF";
    if (!text.empty() && std::exchange(at_start_, false) && text.starts_with(mark))
        text.erase(0, mark.size());
    return text;
}

std::string decode_text(std::string_view bytes) {
    return TextStream().decode(bytes, true);
}

std::string decode_unicode(std::string_view bytes) {
    UErrorCode status = U_ZERO_ERROR;
    const std::string_view start = bytes.substr(0, 8);
    const char* marked = ucnv_detectUnicodeSignature(start.data(), static_cast<int>(start.size()), nullptr, &status);
    return TextStream(marked != nullptr ? marked : "UTF-8").decode(bytes, true);
}

bool looks_binary(std::string_view decoded) {
    std::string_view sample = utf8_prefix(decoded, binary_sample_size);
    std::size_t total = 0;
    std::size_t odd = 0;
    std::size_t private_use = 0;
    for (; !sample.empty(); ++total) {
        const char32_t c = take_character(sample);
        const bool usual_control = (c >= '\a' && c <= '\r') || c == '\x1b' || c == '\x1a';
        odd += (c < 0x20 && !usual_control) || c == 0x7F ? 1U : 0U;
        private_use += c >= 0xE000 && c <= 0xF8FF ? 1U : 0U;
    }
    // Read as UTF-16, a tenth of random bytes are characters that Unicode leaves unassigned.
    return odd * 16 > total || (total >= 1000 && private_use * 16 > total);
}

}  // namespace triage
