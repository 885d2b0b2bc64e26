#include "ui/shell/checkup_dialog.h"

#include "ui/widgets/format.h"

namespace headgate::ui {

CheckupDialog::CheckupDialog(QWidget* parent, Session& session) : QDialog(parent), session_(session) {
    setWindowTitle(tr("Check the setup"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(680, 540);
    auto* scroller = new QScrollArea;
    findings_ = scrollingColumn(scroller, 12);
    QPushButton* close = button(tr("Close"), "primary");
    close->setDefault(true);
    QVBoxLayout* layout = column(this, 22, 14);
    layout->addWidget(new Line("heading", windowTitle()));
    layout->addWidget(scroller, 1);
    layout->addLayout(row({nullptr, again_, close}));
    connect(close, &QPushButton::clicked, this, &QDialog::accept);
    connect(again_, &QPushButton::clicked, this, &CheckupDialog::check);
    check();
}

void CheckupDialog::check() {
    list({{Finding::Level::Unknown, {}, tr("Checking…").toStdString()}});
    again_->setEnabled(false);
    session_.start(
        job::examine(), this, std::bind_front(&CheckupDialog::list, this),
        [this](const QString& reason) { list({{Finding::Level::Problem, "server", reason.toStdString()}}); });
}

void CheckupDialog::list(const std::vector<Finding>& findings) {
    const QStringList words{tr("Fine"), tr("Not known"), tr("Warning"), tr("Problem")};
    constexpr std::array tones{Tone::Good, Tone::Plain, Tone::Near, Tone::Over};
    clear(findings_);
    for (const auto& [level, topic, finding, remedy] : findings) {
        QLabel* verdict = paragraph("name", words.at(static_cast<int>(level)));
        QLabel* about = paragraph("dim", text(topic));
        auto* whole = new QWidget;
        QHBoxLayout* line =
            row({verdict, about, paragraph("", (text(finding) + '\n' + text(remedy)).trimmed())}, 10);
        setTone(verdict, tones.at(static_cast<std::size_t>(level)));
        for (QLabel* label : {verdict, about}) {
            label->setFixedWidth(80);
            label->setAlignment(Qt::AlignTop);
        }
        whole->setLayout(line);
        findings_->addWidget(whole);
    }
    findings_->addStretch(1);
    again_->setEnabled(true);
}

} // namespace headgate::ui
