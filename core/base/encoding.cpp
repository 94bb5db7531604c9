#include "core/base/encoding.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/failure.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

/// The detector is slow, and ASCII tells it nothing. So it sees one sample, around the first byte that is not ASCII.
constexpr std::size_t sample_lead = 32;
constexpr std::size_t sample_size = 65536;

std::size_t ascii_length(std::string_view bytes) {
    const auto is_high = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
    return static_cast<std::size_t>(std::find_if(bytes.begin(), bytes.end(), is_high) - bytes.begin());
}

icu::LocalUConverterPointer open_converter(const char* encoding) {
    UErrorCode status = U_ZERO_ERROR;
    return icu::LocalUConverterPointer(ucnv_open(encoding, &status));
}

std::string detect_encoding(std::string_view sample) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
    ucsdet_setText(detector.getAlias(), sample.data(), static_cast<int>(sample.size()), &status);
    const UCharsetMatch* match = ucsdet_detect(detector.getAlias(), &status);
    const char* name = ucsdet_getName(match, &status);
    // ICU names UTF-16 at 10 or 20 points for bytes that it makes nothing of, and EBCDIC forms that it cannot convert.
    const bool answered = ucsdet_getConfidence(match, &status) > 20 && open_converter(name).isValid();
    return answered ? name : "windows-1252";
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
    std::string text = converter_ ? converter_->convert(piece, last) : decode_undecided(piece, last);
    // ICU passes a byte-order mark on as a character.
    constexpr std::string_view mark = "\uFEFF";
    if (!text.empty() && std::exchange(at_start_, false) && text.starts_with(mark))
        text.erase(0, mark.size());
    return text;
}

std::string TextStream::decode_undecided(std::string_view piece, bool last) {
    const std::string_view bytes = undecided_.append(piece);
    const std::size_t ascii = ascii_length(bytes);
    // Unmarked UTF-16 can be all ASCII bytes, with zeros among them.
    const bool opens_with_zeros = at_start_ && bytes.substr(0, sample_lead).find('\0') != std::string_view::npos;
    if (last && ascii == bytes.size() && !opens_with_zeros)
        return std::exchange(undecided_, {});

    const std::size_t sample_start = opens_with_zeros ? 0 : ascii - std::min(ascii, sample_lead);
    const std::string_view rest = bytes.substr(sample_start);
    std::string text(bytes.substr(0, sample_start));
    if (rest.size() < sample_size && !last) {
        undecided_.erase(0, sample_start);
        return text;
    }
    const std::string encoding = detect_encoding(rest.substr(0, sample_size));
    if (!encoding.starts_with("UTF-") && ascii < bytes.size())
        guessed_encoding_ = encoding;
    converter_ = std::make_unique<Converter>(encoding);
    text += converter_->convert(rest, last);
    std::string().swap(undecided_);
    return text;
}

std::string decode_text(std::string_view bytes) {
    return TextStream().decode(bytes, true);
}

std::string decode_unicode(std::string_view bytes) {
    UErrorCode status = U_ZERO_ERROR;
    const std::string_view start = bytes.substr(0, sample_lead);
    const char* marked = ucnv_detectUnicodeSignature(start.data(), static_cast<int>(start.size()), nullptr, &status);
    return TextStream(marked != nullptr ? marked : "UTF-8").decode(bytes, true);
}

bool looks_binary(std::string_view decoded) {
    std::string_view sample = utf8_prefix(decoded, binary_sample_size);
    std::size_t total = 0;
    std::size_t odd = 0;
    for (; !sample.empty(); ++total) {
        const char32_t c = take_character(sample);
        const bool usual_control = (c >= '\a' && c <= '\r') || c == '\x1b' || c == '\x1a';
        odd += (c < 0x20 && !usual_control) || c == 0x7F ? 1U : 0U;
    }
    return odd * 16 > total;
}

}  // namespace triage
