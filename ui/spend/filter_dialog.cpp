#include "ui/spend/filter_dialog.h"

#include "ui/spend/spend_words.h"

#include <QCompleter>

#include <ranges>

namespace headgate::ui {

FilterDialog::FilterDialog(QWidget* parent, WorkspaceAddress address, SpendQuery query)
    : FormDialog(parent, tr("Add a filter"),
                 tr("The list has those who spent most in the period. Any other name can be typed."),
                 tr("Filter")),
      address_(std::move(address)), query_(std::move(query)) {
    for (const Dimension offered : spendDimensions) {
        if (std::ranges::all_of(query_.filters | std::views::keys,
                                [=](Dimension filtered) { return arePaired(offered, filtered); })) {
            dimension_->addItem(SpendWords::dimension(offered), static_cast<int>(offered));
        }
    }
    add(dimension_);
    add(name_)->setEditable(true);
    name_->completer()->setFilterMode(Qt::MatchContains);
    name_->completer()->setCompletionMode(QCompleter::PopupCompletion);
    connect(dimension_, &QComboBox::currentIndexChanged, this, &FilterDialog::readNames);
    connect(&reader_, &SpendReader::reported, this, &FilterDialog::offerNames);
    connect(&reader_, &SpendReader::failed, this, failure());
    readNames();
    ask([this] { submit(); });
}

void FilterDialog::readNames() {
    SpendQuery query = query_;
    query.by = {dimension()};
    query.filters.erase(dimension());
    name_->clear();
    name_->lineEdit()->setPlaceholderText(tr("Reading the names…"));
    reader_.start(address_, query, SpendReader::Delivery::Whole);
}

void FilterDialog::offerNames(const SpendReportPtr& report) {
    const QString typed = name_->currentText();
    for (const SpendRow& row : report->total.rows) {
        if (!row.isRest) {
            name_->addItem(text(row.label), text(row.name));
        }
    }
    name_->lineEdit()->setPlaceholderText({});
    name_->setCurrentIndex(-1);
    name_->setEditText(typed);
}

void FilterDialog::submit() {
    const QString typed = name_->currentText().trimmed();
    if (typed.isEmpty()) {
        throw BadInput("{}", tr("Choose or type a name.").toStdString());
    }
    const int listed = name_->findText(typed);
    QString name = listed < 0 ? typed : name_->itemData(listed).toString();
    // A service's own user is written "42 of shop".
    if (const qsizetype of = name.lastIndexOf(" of ");
        listed < 0 && of > 0 && dimension() == Dimension::User) {
        name =
            text(Subject{Subject::Kind::User, name.first(of).toStdString(), name.sliced(of + 4).toStdString()}
                     .qualifiedName());
    }
    accept();
    Q_EMIT chosen({{dimension(), name.toStdString()}});
}

} // namespace headgate::ui
