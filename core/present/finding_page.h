#pragma once

#include "core/present/document.h"

namespace triage {

/// Every id, in order.
Strings finding_ids();
/// What people see of a fault, and search for.
Strings usual_messages(const std::string& id);
/// The manual's page for an id: the messages that lead to it, and the cause and standard fix of each of its kinds.
/// Throws Failure for an id that there is not.
Document finding_page(const std::string& id, Language language);

}  // namespace triage
