#pragma once

#include "core/engine/request.h"
#include "core/os/read_record.h"

/// The product only reads. An output takes the place of an empty file or of one of our reports, and never of anything
/// that the job read. All of these throw Failure.
namespace triage {

/// `agreed` is for a user who was shown the file's name, and said that it may be replaced.
enum class Replacing { unasked, agreed };

/// All that can be known before the job: each output can be written, is a file of its own, and replaces nothing that
/// it may not. Standard output, "-", is passed over.
void require_free(const Strings& outputs, const Request& request, Replacing replacing = Replacing::unasked);
/// Against the files that the job went on to find and read.
void require_unread(const std::string& output, const Facts& facts, const os::FileIdentities& read);

}  // namespace triage
