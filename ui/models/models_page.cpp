#include "ui/models/models_page.h"

#include "core/base/files.h"
#include "core/policy/catalogue.h"
#include "core/policy/price_import.h"
#include "ui/draft/draft_dialogs.h"
#include "ui/models/model_rows.h"
#include "ui/operations/operation_dialogs.h"
#include "ui/widgets/file_picker.h"
#include "ui/widgets/format.h"

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr Duration silentForLong = 3s;
constexpr qsizetype mostNotesShown = 4;

} // namespace

ModelsPage::ModelsPage(Session& session, PolicyDraft& draft, TimeFocus& focus)
    : Page(session, "models", tr("Models")), draft_(draft), focus_(focus),
      table_(new DataTable("models", tr("Models"), modelColumns())),
      allowed_(new ChartCard(focus, Topic::Allowed, "well")) {
    tools()->addWidget(new RangePicker(focus));
    addPause(focus.pause());
    addTool(tr("Add model…"), addCommand(
                                  tr("Add a model…"),
                                  [this] {
                                      askForModel(this, draft_, {}, [this](const Subject& model) {
                                          Q_EMIT limitsRequested({model});
                                      });
                                  },
                                  Access::Writes));
    addTool(tr("Update prices"),
            addCommand(
                tr("Take prices from the catalogue of %1").arg(text(Catalogue::builtIn().dateText())),
                [this] { takePrices(Catalogue::builtIn()); }, Access::Writes));
    addTool(tr("Import prices…"),
            withIcon(addCommand(
                         tr("Import prices from LiteLLM's list…"),
                         [this] {
                             pickFile(this, tr("LiteLLM's price list"), QFileDialog::AcceptOpen,
                                      {tr("JSON (*.json)")},
                                      [this](const QString& path) { importPrices(path); });
                         },
                         Access::Writes),
                     Icon::Import));
    addTable(table_);

    QFrame* gateways = frame("card");
    auto* scroller = new QScrollArea;
    column(gateways, 15, 0)->addWidget(scroller);
    QVBoxLayout* listed = scrollingColumn(scroller, 0);
    listed->addWidget(gateways_);
    listed->addStretch(1);
    auto* side = new QVBoxLayout;
    side->setSpacing(12);
    side->addWidget(calculator_);
    side->addWidget(gateways, 1);
    QHBoxLayout* below = row({modelCard()}, 12);
    below->addLayout(side, 2);
    below->setStretch(0, 3);
    content()->addWidget(imported_);
    content()->addWidget(tableCard(table_), 2);
    content()->addLayout(below, 3);
    imported_->hide();
    setFocusProxy(table_);

    connect(&focus, &TimeFocus::rangeChanged, this, &Page::queryChanged);
    connect(calculator_, &CostCalculator::changed, this, &Page::queryChanged);
    connect(calculator_, &CostCalculator::changed, this, &Page::refresh);
    connect(&draft, &PolicyDraft::replaced, imported_, &QWidget::hide);
    connect(table_, &DataTable::selectionMoved, this, [this] {
        model_ = table_->selectedId();
        showModel(*this->session().status());
        Q_EMIT queryChanged();
    });
}

QFrame* ModelsPage::modelCard() {
    block_ = button(tr("Block…"),
                    addCommand(
                        tr("Block or unblock the selected model…"),
                        [this] {
                            if (!model_.empty()) {
                                askToToggleBlock(this, session(), subject());
                            }
                        },
                        Access::Writes),
                    "link");
    QPushButton* limits = button(tr("Limits and prices"), "link");
    QPushButton* calls = button(tr("Its calls"), "link");
    QFrame* card = frame("card");
    QVBoxLayout* layout = column(card, 15, 6);
    layout->addLayout(row({name_, nullptr, calls, limits, block_}));
    layout->addWidget(price_);
    layout->addWidget(pace_);
    layout->addSpacing(4);
    layout->addWidget(allowed_, 1);
    connect(limits, &QPushButton::clicked, this, [this] { Q_EMIT limitsRequested({subject()}); });
    connect(calls, &QPushButton::clicked, this, [this] { Q_EMIT callsRequested({subject()}); });
    connect(allowed_, &ChartCard::callsRequested, this, &Page::callsRequested);
    connect(allowed_, &ChartCard::exported, this, &ModelsPage::report);
    return card;
}

void ModelsPage::select(const std::string& name) {
    model_ = name;
    table_->select(name);
}

void ModelsPage::importPrices(const QString& path) {
    try {
        takePrices(PriceList(userFileText(path.toStdString())));
    } catch (const BadInput& error) {
        report(path + ": " + error.what());
    }
}

void ModelsPage::takePrices(const PriceSource& source) {
    Policy policy = draft_.policy();
    QStringList notes;
    for (const PriceFinding& finding : source.updateAll(policy)) {
        if (!finding.note.empty()) {
            notes.append((finding.after ? tr("%1: %2.") : tr("%1 keeps its price: %2."))
                             .arg(text(finding.model), text(finding.note)));
        }
    }
    report({});
    const bool changes = policy != draft_.policy();
    draft_.replace(std::move(policy));
    imported_->say(Tone::Plain,
                   (changes ? tr("The new prices are in the draft. ") : tr("No price changes. ")) +
                       notes.mid(0, mostNotesShown).join(' '),
                   changes ? tr("Review them") : QString(), [this] { Q_EMIT limitsRequested({}); });
    imported_->setToolTip(Format::toolTip(notes.join('\n')));
}

PageQuery ModelsPage::query() const {
    return ModelsQuery{focus_.range()};
}

void ModelsPage::showModel(const Status& status) {
    const auto result = session().result<ModelsResult>();
    if (!result) {
        return;
    }
    const auto reading = std::ranges::find(result->models, subject(), &SubjectReading::subject);
    const Model* listed = status.rules ? status.rules->policy->models.find(model_) : nullptr;
    if (reading == result->models.end() || listed == nullptr) {
        return;
    }
    name_->setText(text(model_));
    price_->setText(tr("A million tokens: %1").arg(text(listed->price.text())));
    pace_->setText(paceOf(*reading, status));
    setTone(block_, isBlocked(status, subject()) ? Tone::Plain : Tone::Over);
    setCaption(block_, isBlocked(status, subject()) ? tr("Unblock…") : tr("Block…"));
    allowed_->presentOnly(session().status(), result->charts, subject());
}

void ModelsPage::showGateways(const Status& status) {
    std::vector<FactList::Fact> facts;
    for (const GatewayReading& gateway : status.gateways) {
        const WriterReport& load = gateway.report;
        const bool isSilent = gateway.silentFor > silentForLong;
        facts.push_back({tr("%1 · version %2").arg(text(load.host), text(load.version)),
                         isSilent ? tr("silent for %1").arg(Format::duration(gateway.silentFor))
                                  : tr("%1 / min · %2 in flight · %3 waiting")
                                        .arg(Format::count(load.callsPerMinute), Format::count(load.inFlight),
                                             Format::count(load.waiting)),
                         isSilent ? Tone::Over : Tone::Plain});
    }
    gateways_->setFacts(facts, tr("None is running. Start one with “headgatectl serve”."));
}

void ModelsPage::present(const Status& status) {
    const auto result = session().result<ModelsResult>();
    if (!result) {
        return;
    }
    const std::string wanted = model_;
    table_->rowModel().setRows(modelRows(result, session().status(), calculator_->workload()));
    if ((table_->selectedRow() < 0 || table_->selectedId() != wanted) && !table_->select(wanted)) {
        table_->selectRow(0);
    }
    showModel(status);
    showGateways(status);
}

} // namespace headgate::ui
