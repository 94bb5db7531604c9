#include "core/present/secrets.h"

#include <deque>

#include "core/base/containers.h"
#include "core/present/matches.h"
#include "core/present/vocabulary.h"

namespace triage {
namespace {

/// What follows these is a secret, whatever it looks like.
constexpr const char* sure_secret_names =
    R"(token|secret|pass(?:wor[dt]|wd|phrase|code)|credential|cookie|authorization|)"
    R"((?:api|access|secret|private|license|account|subscription|master|app)[-_ ]?key)";
/// These also name keys of a dictionary, passes of a compiler and the like.
constexpr const char* likely_secret_names = R"(key|pass|pwd|pw|auth|pat|dsn|salt|session(?:_?id)?|webhook|ngrok)";

/// The end of a name in any of the usual spellings: HF_TOKEN, --api-key, wandb.key, clientSecret, SECRET_KEY_BASE.
std::string secret_name() {
    return std::string(R"((?:[\w.-]*(?i:)") + sure_secret_names + R"()|(?:\b|[\w.-]*[-_.])(?i:)" + likely_secret_names +
           R"()|\w*[a-z](?:Key|Pass|Pwd|Auth))s?(?i:[-_]?(?:base|value|string|str|b64|hex|prod|dev|\d{1,2}))?)";
}

/// Text in quotes, which may be escaped once more, or a list of such texts.
std::string quoted_values() {
    const std::string one = R"re((?:[bfru]?"[^"]+"|[bfru]?'[^']+'|\\"[^"\\]+\\"|&quot;[^&]+&quot;|“.+?”))re";
    return R"((?:[\[(] *(?:)" + one + ", *)*)?" + one;
}

std::string hidden(const std::string& secret, const SecretFound& found) {
    if (found) {
        found(secret);
        found(std::string(after(secret, ":")));
    }
    return "SECRET";
}

/// Whether a value is a secret, given the words that lead up to it.
bool is_secret_after(const std::string& lead, const std::string& value) {
    static const RE2 nothing(R"((?i)none|null|nil|true|false|secret|hidden|\*+|<[^>]*>|\$\{?[a-z_]+\}?|%\w+%)",
                             RE2::Latin1);
    static const RE2 sure(std::string("(?i)") + sure_secret_names + R"(|[-_]pw|密|口令|令牌)", RE2::Latin1);
    static const RE2 bare_key(R"(^(?i:keys?|pass)\b)", RE2::Latin1);
    // Our own mask announces nothing.
    if (RE2::FullMatch(value, nothing) || lead.starts_with("SECRET "))
        return false;
    // Language models count tokens, and parsers complain of them.
    if (contains_ignoring_case(lead, "token") && value.size() < 8)
        return !is_plain_value(value) && value.size() > 3 && !is_known_word(value);
    if (RE2::PartialMatch(lead, sure))
        return true;
    if (RE2::PartialMatch(lead, bare_key) && (value.size() < 8 || contains(value, ".") || value.ends_with("_pass")))
        return false;
    return !is_plain_value(value) && !is_known_word(value);
}

/// Quotes and brackets stay, so that a command is still one.
std::string mask_value(const Match& match, const SecretFound& found) {
    static const RE2 is_quoted(quoted_values(), RE2::Latin1);
    static const RE2 first(R"re(^(?:[\[(] *)?[bfru]?(\\"|&quot;|["']|“))re", RE2::Latin1);
    const auto masked = [&](const std::string& value) {
        return is_secret_after(match.lead, value) ? hidden(value, found) : value;
    };
    std::string mark;
    if (!RE2::FullMatch(match.value, is_quoted) || !RE2::PartialMatch(match.value, first, &mark))
        return masked(match.value);
    std::string out;
    std::string_view rest = match.value;
    for (const std::string closing = mark == "“" ? "”" : mark; contains(after(rest, mark), closing);
         rest = after(after(rest, mark), closing))
        out.append(before(rest, mark)).append(mark + masked(std::string(before(after(rest, mark), closing))) + closing);
    return out.append(rest);
}

/// A header's value is the rest of its line. A pass phrase goes on until words come that are about something else.
std::string mask_phrases(std::string text, const SecretFound& found) {
    static const RE2 header(R"((\b(?i:(?:set-)?cookie|authorization)\\?["']?[ \t]*:[ \t]*\\?["']?)([^\s"'\\][^"'\\]*))",
                            RE2::Latin1);
    static const RE2 phrase(R"((\b[Pp]ass(?:word|phrase)[ \t]*[:=][ \t]*SECRET)((?: \w+\b)+))", RE2::Latin1);
    text = rewrite_matches(text, header, [&found](const Match& match) {
        for (const std::string& part : words(match.value, " =;"))
            hidden(part, found);
        return "SECRET";
    });
    return rewrite_matches(text, phrase, [](const Match& match) {
        std::string_view rest = match.value;
        const auto next = [&rest] { return before(rest.substr(1), " "); };
        while (!rest.empty() && !is_known_word(next()) &&
               (next().size() + 1 < rest.size() || !match.right.starts_with('=')))
            rest.remove_prefix(next().size() + 1);
        return std::string(rest);
    });
}

std::string mask_named_secrets(std::string text, const SecretFound& found) {
    static const std::deque<RE2> patterns = [] {
        const std::string name = secret_name();
        const std::string value = quoted_values() + R"(|[^\s"',;&()\[\]{}<:=\\][^\s"',;&)]*)";
        const std::string closing = R"((?:\\?["']|&quot;|\]|\*\*)*)";
        const std::string type = R"((?: *: *(?i:str|string|bytes|SecretStr|Optional\[str\]|str \| None))?)";
        const std::string sign = R"([ \t]*(?:=>|->|:=|==?|:|：|＝|%3[AD])[ \t]*)";
        std::deque<RE2> all;
        for (
            const auto& [lead, what] : std::initializer_list<std::pair<std::string, std::string>>{
                {"(?:" + name + "|密码|密钥|秘钥|口令|令牌)" + closing + type + sign, value},
                {R"(["']--?)" + name + "=", R"([^"']+)"},
                // An option, and a variable as Dockerfiles, csh and setx set it.
                {R"((?:(?:^|\s)--?|\b(?:ENV|ARG|setx|setenv|set -g?x) +))" + name + "[ \t]+",
                 quoted_values() + R"(|[^\s"'-]\S*)"},
                // Words of a command in a list, and the arguments of a call that sets a variable.
                {R"((?:["']--?|\(["']))" + name + R"(["'], *)", quoted_values()},
                {"<" + name + ">", "[^<]+"},
                {R"(\blogin\()", quoted_values()},
                // In a sentence or a table, only a value that is no word.
                {R"(\w*(?i:)" + std::string(sure_secret_names) +
                     R"(|_pwd|_key)(?: is| was| provided:)?[ \t|]+["']?|(?:密码|密钥|口令|令牌)(?:是|为)? *)",
                 R"([\w!#%^*+@-]*(?:[A-Za-z][\w-]{5,}\d|\d[\w-]{5,}[A-Za-z]|[A-Za-z]{2}\d+[A-Za-z!#@][\w!#@]{2})[^\s"',;)]*)"}})
            all.emplace_back("(" + lead + ")(" + what + ")", RE2::Latin1);
        return all;
    }();
    for (const RE2& pattern : patterns)
        text = rewrite_matches(text, pattern, [&found](const Match& match) { return mask_value(match, found); });
    return mask_phrases(std::move(text), found);
}

/// Letters of both cases in no order, as a generator gives them. Names in code, however long, are made of words.
bool looks_random(std::string_view run) {
    const auto sort_of = [](char c) { return is_digit(c) ? 0 : (c == lower(c) ? 1 : 2); };
    std::array<std::size_t, 3> counts{};
    std::size_t changes = 0;
    std::size_t in_words = 0;
    for (std::size_t start = 0, end = 0; start < run.size(); start = end, ++changes) {
        while (end < run.size() && sort_of(run[end]) == sort_of(run[start]))
            ++end;
        counts.at(static_cast<std::size_t>(sort_of(run[start]))) += end - start;
        in_words += sort_of(run[start]) == 1 && end - start >= 3 ? end - start : 0;
    }
    if (counts[1] < 2 || counts[2] < 2)
        return run.size() >= 24 && changes >= 7 && !contains(run, "x1") && !contains(run, "x6");
    return run.size() >= 16 && 5 * changes >= 2 * run.size() && 20 * in_words < 9 * run.size();
}

/// Hashes of layers, commits and files have the form of a key, and say what they are. So do mangled symbols.
bool has_secret_form(const Match& match) {
    static const RE2 hexadecimal("(?:0x)?[0-9a-fA-F]+", RE2::Latin1);
    static const RE2 hash(
        R"((?i)(?:sha\d*|md5|hash|commit|digest|rev|build|checksum|git|layer|image|container|version|symbol|kernel|版本|提交).{0,24}$)",
        RE2::Latin1);
    const std::string_view lead = last_word(match.left);
    const std::string& token = match.value;
    const bool in_url = contains(lead, "://");
    const bool is_part = (!in_url && lead.find_first_of("/\\?@$") != std::string_view::npos) ||
                         token.starts_with('/') || lead.ends_with("…") || lead.ends_with("::") ||
                         match.right.starts_with('@') || match.right.starts_with(".so") ||
                         match.right.starts_with(".dll");
    const std::string near(match.left.substr(match.left.size() - std::min<std::size_t>(match.left.size(), 40)));
    if (is_part || token.starts_with('_') || RE2::PartialMatch(near, hash))
        return false;
    return any_of(words(token, "_-"), [&](const std::string& run) {
        if (!RE2::FullMatch(run, hexadecimal))
            return contains(run, "/") ? !in_url && run.size() >= 40 && looks_random(run) : looks_random(run);
        return !in_url && run.size() >= 32 && run.size() < 64 && !all_of(run, is_digit) && !lead.ends_with('.');
    });
}

std::string mask_secret_forms(std::string text, const SecretFound& found) {
    static const RE2 issued(
        R"(()\b((?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|[spr]k_(?:live|test)_|whsec_|xox[abprs]-|xai-|nvapi-|pypi-|npm_|AIza|ya29\.|dckr_pat_|wandb_v1_|r8_|gsk_|SG\.|LTAI)[\w.-]{15,}\w|(?:AKIA|ASIA)[A-Z0-9]{12,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
        RE2::Latin1);
    static const RE2 base64(R"(()([\w+/-]{40,}={0,2}))", RE2::Latin1);
    static const RE2 token(R"(()([\w+-]{20,}={0,2}))", RE2::Latin1);
    // Some functions of Hugging Face's begin as its tokens do: hf_hub_download_with_retry.
    text = rewrite_matches(text, issued, [&found](const Match& match) {
        const bool is_name = all_of(match.value, [](char c) { return !is_digit(c) && c == lower(c); }) &&
                             words(match.value, "_.-").size() > 2;
        return is_name ? match.value : hidden(match.value, found);
    });
    for (const RE2* pattern : {&base64, &token}) {
        text = rewrite_matches(text, *pattern, [&found](const Match& match) {
            return has_secret_form(match) ? hidden(match.value, found) : match.value;
        });
    }
    return text;
}

}  // namespace

bool is_harmless_variable(std::string_view name) {
    static const RE2 harmless(
        "(?:\\w+_)?(?:PATH|HOME|ROOT|DIR|PREFIX|VERSION|VISIBLE_DEVICES|ARCH|ARCHS|ARCH_LIST|ARCHITECTURES|ALLOC_CONF|"
        "FLAGS|PLATFORMS?|BACKEND|ALLOCATOR|COMPILER|GL|MODE|METHOD|TYPE)|CUDA_PATH_V[\\d_]+|(?:C|CXX|LD|CPP)FLAGS|CC|"
        "CXX|"
        "CUDA(?:CXX|HOSTCXX|ARCHS)|"
        "PYTHON(?:PATH|HOME)|LD_PRELOAD|VIRTUAL_ENV|OCL_ICD_(?:VENDORS|FILENAMES)|LANG|LC_ALL|CMAKE_ARGS|"
        "CUDA_(?:DEVICE_ORDER|(?:FORCE|DISABLE)_(?:PTX_)?JIT|LAUNCH_BLOCKING|MODULE_LOADING|CACHE_(?:DISABLE|MAXSIZE))|"
        "NCCL_(?:DEBUG|DEBUG_SUBSYS|SOCKET_IFNAME|ALGO|PROTO|P2P_LEVEL|IB_HCA)|"
        "NVIDIA_(?:DRIVER_CAPABILITIES|DISABLE_REQUIRE|REQUIRE_(?:CUDA|DRIVER|BRAND))");
    return RE2::FullMatch({name.data(), name.size()}, harmless);
}

bool is_plain_value(std::string_view value) {
    static const RE2 plain(
        R"(["']?(?:[\d.,;+-]{0,12}|(?i:true|false|on|off|yes|no|none|null|all|auto)|(?:[/$%~]|\.\.?/|[A-Za-z]:[\\/]).*)["']?)",
        RE2::Latin1);
    return RE2::FullMatch({value.data(), value.size()}, plain);
}

bool announces_secret(std::string_view word_before, std::string_view word) {
    static const RE2 option("--?" + secret_name(), RE2::Latin1);
    return RE2::FullMatch({word.data(), word.size()}, option) ||
           (word == "-p" && (word_before.ends_with("sshpass") || word_before == "login")) ||
           (word == "login" && word_before.ends_with("wandb"));
}

std::string mask_url_secrets(std::string text, const SecretFound& found) {
    static const RE2 account(R"((://)([^/\s]+|[^/\s:@]*:[^/\s@]*[^/\s@\d][^\s@]*)@)", RE2::Latin1);
    static const RE2 signature(
        R"(([?&](?i:[\w-]*(?:sig|signature|key|token|credential|code))=|\.org/t/|\.com/t/|://hooks\.[\w.]+/\w+/|://\S*/(?:web)?hook\w*/|://api\.telegram\.org/bot)([^\s&"']{8,}))",
        RE2::Latin1);
    if (!contains(text, "://") && !contains(text, "="))
        return text;
    text = rewrite_matches(
        text, account, [&](const Match& match) { return match.value == "git" ? "git" : hidden(match.value, found); });
    return rewrite_matches(text, signature, [&](const Match& match) {
        // conda puts its token before the channel's name.
        const std::string secret(match.lead.ends_with("/t/") ? before(match.value, "/") : match.value);
        return hidden(secret, found) + match.value.substr(secret.size());
    });
}

std::string mask_secrets(std::string text, const SecretFound& found) {
    static const RE2 tool(
        R"((\b(?:Bearer +|wandb login(?: --\w+)* +|sshpass -p *|login\b[^|;&]* -p +|redis-cli\b[^|;&]* -a +|(?:mysql|mariadb)\w* (?:[^|;&]* )?-p))([\w.~+/=!@#$%^&*-]{6,}))",
        RE2::Latin1);
    // An account with its password, or a wallet with its worker.
    static const RE2 account(
        R"(((?:^|\s)(?:-u|--user|--wallet) +["']?)([\w.@-]*[A-Za-z][\w.@-]*:[^\s"'\\/][^\s"']+|[A-Za-z0-9]{16,}\.\w*\d))",
        RE2::Latin1);
    // Whoever knows the name of a tunnel can use what is behind it.
    static const RE2 tunnel(R"((://)([\w-]+)\.(?:gradio\.live|ngrok[\w.-]+|trycloudflare\.com|loca\.lt))", RE2::Latin1);
    static const RE2 assignment(R"(((?:^|[\s"'])(?:[A-Z][A-Z0-9]*_[A-Z0-9_]+|[A-Z]{4,})=)("[^"]+"|'[^']+'|[^\s"']+))",
                                RE2::Latin1);
    text = mask_url_secrets(std::move(text), found);
    for (const RE2* pattern : {&tool, &account, &tunnel})
        text = rewrite_matches(text, *pattern, [&found](const Match& match) { return hidden(match.value, found); });
    text = mask_secret_forms(mask_named_secrets(std::move(text), found), found);
    return rewrite_matches(text, assignment, [](const Match& match) {
        const std::string name = words(match.lead, " \t\r\n\"'=").back();
        const bool is_masked = words(match.value, "\"'") == Strings{"SECRET"};
        return is_harmless_variable(name) || is_plain_value(match.value) || is_masked || is_known_word(match.value)
                   ? match.value
                   : "HIDDEN";
    });
}

}  // namespace triage
