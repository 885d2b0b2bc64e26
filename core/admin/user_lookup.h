#pragma once

#include "core/store/workspace.h"

// Finding the user whom an operator means. Two services may each have a user of one name.
namespace headgate {

/// The services whose end users are their own, in order of their names.
Task<std::vector<std::string>> servicesWithOwnUsers(Workspace& workspace);

/// Those of the users who have called in the last month, in the same order.
Task<std::vector<Subject>> thoseWhoCalled(Workspace& workspace, std::vector<Subject> users);

/// The user that `service` names so. Without a service it is the workspace's own user or, if that one is not
/// known and a single service has a user of the name, the service's. Throws BadInput if several have, or if
/// the service has no key.
Task<Subject> findUser(Workspace& workspace, std::string name, std::string service = {});

} // namespace headgate
