#pragma once

#include "core/ledger/history.h"
#include "core/limiter/inspection.h"

namespace headgate {

struct Survey {
    Sample sample;
    std::map<std::string, Totals> todayByModel;
    Inspection inspection; ///< What the sample was made from: the shared subjects, and then the users.
};

/// Whether all shared subjects are read, or only as many as a sample keeps.
enum class SurveyExtent { Whole, Sample };

/// Reads the shared subjects, today's top spenders and `moreUsers`, who are given by their qualified names.
Task<Survey> takeSurvey(Workspace& workspace, std::vector<std::string> moreUsers,
                        SurveyExtent extent = SurveyExtent::Whole);

} // namespace headgate
