#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/limits/limit_card.h"

namespace headgate::ui {

/// One of the draft's lists of limits, as cards with live usage beside each.
class LimitList : public QWidget {
    Q_OBJECT

public:
    LimitList(PolicyDraft& draft, Owner owner);

    void present(const BucketList& buckets);
    void addNew();

private:
    LimitCard* addCard(const Limit& limit);
    void store();
    void markCards();
    std::optional<std::int64_t> wouldRefuse(const BucketList& buckets, const Limit& limit) const;

    PolicyDraft& draft_;
    Owner owner_;
    QVBoxLayout* layout_;
    QList<LimitCard*> cards_;
};

} // namespace headgate::ui
