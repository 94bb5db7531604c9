#include "core/formats/log/gpu_logs.h"

#include <re2/re2.h>

#include <array>

#include "core/base/containers.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

constexpr std::size_t most_details = 4;
constexpr std::size_t longest_detail = 200;
constexpr int out_of_memory = 2;

/// From cuda.h: code that cannot be loaded, and kernels that went wrong.
bool is_telling(int code) {
    return has(std::initializer_list<int>{out_of_memory, 34,  209, 214, 218, 221, 222, 223, 700, 702, 710,
                                          714,           715, 716, 717, 718, 719, 802, 803, 804, 999},
               code);
}

std::vector<int> numbers_in(const std::string& list) {
    std::vector<int> numbers;
    for (const std::string& word : words(list, "[],"))
        numbers.push_back(to_int(word));
    return numbers;
}

/// The lower-case end of "CUDNN_DATA_FLOAT (0)", with dashes.
std::string name_after(const std::string& value, std::string_view prefix) {
    return replace_all(lower(before(after(value, prefix), " ")), "_", "-");
}

std::optional<Convolution> convolution_of(const std::string& call, const Values& fields) {
    const auto field = [&fields](const char* name, const char* gradients_name = "") {
        return value_of(fields, fields.contains(name) ? name : gradients_name);
    };
    Convolution setup{.input = numbers_in(field("xDesc.dimA", "dxDesc.dimA")),
                      .groups = std::max(to_int(field("convDesc.groupCount")), 1),
                      .type = name_after(field("xDesc.dataType", "dxDesc.dataType"), "CUDNN_DATA_"),
                      .activation = name_after(field("activationDesc.mode"), "CUDNN_ACTIVATION_"),
                      .algorithm = to_int(before(after(field("algo"), "("), ")"))};
    const std::vector<int> filter = numbers_in(field("wDesc.dimA", "dwDesc.dimA"));
    const std::vector<int> strides = numbers_in(field("xDesc.strideA", "dxDesc.strideA"));
    if (setup.input.size() != 4 || filter.size() != 4 || strides.size() != 4)
        return std::nullopt;
    setup.filter = {filter[0], filter[2], filter[3]};
    setup.layout = strides[1] == 1 && strides[3] > 1 ? "nhwc" : "nchw";
    if (contains(call, "Backward"))
        setup.direction = contains(call, "Data") ? "backward-data" : "backward-filter";
    for (const auto& [name, value] : {std::pair("convDesc.padA", &setup.padding),
                                      {"convDesc.strideA", &setup.stride},
                                      {"convDesc.dilationA", &setup.dilation}}) {
        const std::vector<int> both = numbers_in(field(name));
        if (both.size() != 2 || both[0] != both[1])
            return std::nullopt;
        *value = both[0];
    }
    return setup;
}

}  // namespace

// "[17:22:08.858][1404][CUDA][E] Returning 209 (CUDA_ERROR_NO_BINARY_FOR_GPU) from cuLibraryGetKernel" closes an error,
// and the lines before it give the details.
void DriverLog::take_line(std::string_view line) {
    if (!contains(line, "[CUDA]["))
        return;
    written_ = true;
    const std::string_view message = trim(after(after(line, "[CUDA]["), "]"));
    if (!message.starts_with("Returning ")) {
        details_.emplace(details_.begin(), utf8_prefix(before(message, ", to get more information"), longest_detail));
        details_.resize(std::min(details_.size(), most_details));
        return;
    }
    const std::string result(before(after(message, " "), " from "));
    const std::string call(after(message, " from "));
    const int code = to_int(before(result, " "));
    if (is_telling(code) || (call == "cuInit" && code > 0 && code < 1000))
        first_of_code_.try_emplace(code, "CUDA driver: " + call + " returned " + result +
                                             (details_.empty() ? "" : ": " + join(details_, "; ")));
    // An invalid value, too many resources, and a cooperative launch that is too large. Other errors are earlier ones.
    if (call.starts_with("cuLaunch") && has(std::array{1, 701, 720}, code))
        note_launch(result);
    details_.clear();
}

// "Requested block size of 2048 threads exceeds device maximum 1024"
void DriverLog::note_launch(const std::string& result) {
    static const RE2 exceeds(R"((\([\d,]+\)|\d+(?: bytes| threads)?) exceeds\D*?(\([\d,]+\)|\d+(?: bytes)?))");
    RefusedLaunch launch{details_.empty() ? result : details_.back()};
    RE2::PartialMatch(launch.words, exceeds, &launch.asked, &launch.limit);
    if (RefusedLaunch* same =
            find_first(launches_, [&](const RefusedLaunch& each) { return each.words == launch.words; }))
        same->count += same->count < INT32_MAX ? 1 : 0;
    else if (launches_.size() < most_details)
        launches_.push_back(std::move(launch));
}

Strings DriverLog::errors(bool run_failed) const {
    Strings lines;
    for (const auto& [code, line] : first_of_code_) {
        if (code != out_of_memory || run_failed)
            lines.push_back(line);
    }
    return lines;
}

bool CudnnRefusal::is_of_work() const {
    // Other calls, such as batch normalisation, log a refusal for each fast path that they pass over, and then work.
    return glob_match_any({"cudnnConvolution*", "*Execute", "cudnnCreate"}, call);
}

// "I! CuDNN (v91400 64) function cudnnCreate() called:" opens an entry, whose lines start with "i!". A refusal is an
// entry of its own, in "w!" or "e!" lines.
void CudnnLog::take_line(std::string_view line, std::int64_t milliseconds) {
    constexpr std::size_t most_fields = 200;
    constexpr std::size_t argument_indent = 5;
    if (line.size() < 3 || line[1] != '!')
        return;
    if (contains(line, ") function ")) {
        call_ = before(after(line, ") function "), "(");
        call_is_new_ = true;
        if (line[0] == 'I' && call_.starts_with("cudnnConvolution")) {
            convolution_call_ = call_;
            fields_.clear();
        }
    } else if (line[0] != 'i') {
        take_traceback(line, milliseconds);
    } else if (call_ == convolution_call_ && fields_.size() < most_fields) {
        const bool is_argument = line.find_first_not_of(' ', 2) <= 2 + argument_indent;
        const std::string name(trim(before(line.substr(2), ":")));
        descriptor_ = is_argument ? name : descriptor_;
        fields_[is_argument ? name : descriptor_ + "." + name] = before(after(line, "val="), ";");
    }
}

void CudnnLog::take_traceback(std::string_view line, std::int64_t milliseconds) {
    const std::string status = "CUDNN_STATUS_" + std::string(before(after(line, ": CUDNN_STATUS_"), ";"));
    if (!contains(line, "; Reason: ") || status == "CUDNN_STATUS_SUCCESS" || status == "CUDNN_STATUS_")
        return;
    if (contains(line, "Reason: !canRun"))
        return;
    if (std::exchange(call_is_new_, false)) {
        const CudnnRefusal next{call_};
        if (refusal_ && refusal_->is_of_work() && !next.is_of_work()) {
            call_.clear();
            return;
        }
        refusal_ = next;
        refusal_->convolution = call_ == convolution_call_ ? convolution_of(call_, fields_) : std::nullopt;
    }
    if (!refusal_ || refusal_->call != call_)
        return;
    refusal_->status = status;
    refusal_->milliseconds = milliseconds;
    // The innermost check comes first, but some name no more than "true".
    if (const std::string_view reason = trim(after(line, "; Reason: ")); refusal_->reason.size() <= 5)
        refusal_->reason = utf8_prefix(reason, longest_detail);
}

}  // namespace triage
