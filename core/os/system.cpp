#include "core/os/system.h"

#include <chrono>
#include <ctime>
#include <random>

#include "core/base/containers.h"

namespace triage::os {

std::string variable(std::string_view name) {
    return value_of(environment(), name);
}

std::int64_t seconds_since_1970() {
    return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

std::string time_text(std::int64_t seconds_since_1970) {
    using namespace std::chrono;
    const sys_seconds now{seconds(seconds_since_1970)};
    const year_month_day date(floor<days>(now));
    const hh_mm_ss time(now - floor<days>(now));
    const auto two = [](auto number) { return (number < 10 ? "0" : "") + std::to_string(number); };
    return two(int{date.year()}) + "-" + two(unsigned{date.month()}) + "-" + two(unsigned{date.day()}) + "T" +
           two(time.hours().count()) + ":" + two(time.minutes().count()) + ":" + two(time.seconds().count()) + "Z";
}

std::int64_t seconds_at(std::string_view time) {
    using namespace std::chrono;
    if (time.size() < 16 || time[4] != '-' || time[13] != ':')
        return 0;
    const auto number = [time](std::size_t at, std::size_t length = 2) {
        return at < time.size() ? to_int(time.substr(at, length)) : 0;
    };
    std::tm parts{.tm_sec = time.substr(16).starts_with(':') ? number(17) : 0,
                  .tm_min = number(14),
                  .tm_hour = number(11),
                  .tm_mday = number(8),
                  .tm_mon = number(5) - 1,
                  .tm_year = number(0, 4) - 1900,
                  .tm_isdst = -1};
    const std::size_t zone = time.find_first_of("Z+-", 16);
    if (zone == std::string_view::npos)
        return std::max<std::int64_t>(std::mktime(&parts), 0);
    const sys_days date = year(number(0, 4)) / number(5) / number(8);
    const minutes offset(time[zone] == 'Z' ? 0 : number(zone + 1) * 60 + number(time.size() - 2));
    return (date.time_since_epoch() + hours(parts.tm_hour) + minutes(parts.tm_min) + seconds(parts.tm_sec) -
            (time[zone] == '-' ? -offset : offset))
        .count();
}

std::string unique_suffix() {
    std::random_device random;
    return hex(random(), 8) + hex(random(), 8);
}

}  // namespace triage::os
