#include "core/ledger/sample.h"

namespace headgate {

bool Sample::usersAddUp() const {
    Totals listed;
    for (const Sample::Line& user : users) {
        listed.add(user.today);
    }
    return listed.requests == today.requests;
}

} // namespace headgate
