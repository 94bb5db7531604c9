#pragma once

#include <exception>
#include <functional>
#include <map>
#include <string>
#include <utility>

namespace triage {

/// Named parameters of a sentence in the catalogue.
using Values = std::map<std::string, std::string, std::less<>>;

/// A job that cannot be done. The key names the catalogue sentence that tells the user why.
class Failure : public std::exception {
public:
    explicit Failure(std::string key, Values values = {}) : key_(std::move(key)), values_(std::move(values)) {}

    const char* what() const noexcept override { return key_.c_str(); }
    const std::string& key() const { return key_; }
    const Values& values() const { return values_; }

private:
    std::string key_;
    Values values_;
};

}  // namespace triage
