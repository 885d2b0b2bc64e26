#pragma once

#include "ui/test_client/prompt_pane.h"

namespace headgate::ui {

/// One prompt, sent to several models at once.
class ComparePane : public PromptPane {
    Q_OBJECT

public:
    explicit ComparePane(Session& session);

    void present(const Status& status) override;
    void addModel();

protected:
    std::vector<ChatPrompt> callsFor(const ChatPrompt& prompt) const override;
    void adopt(const QList<ReplyCard*>& cards) override;

private:
    struct Side {
        QWidget* whole = new QWidget;
        QComboBox* model = comboBox(tr("Model to compare"));
        QPushButton* remove = iconButton(Icon::Close, ComparePane::tr("Remove this model"));
        Line* cost = new Line("change");
        Line* latency = new Line("dim");
        Line* merits = new Line;
        QVBoxLayout* replies = nullptr;
        QPointer<ReplyCard> card;
    };

    void remove(const QWidget* whole);
    void forget(Side& side);
    void offerModels(const Policy& policy);
    void showFigures();

    std::vector<Side> sides_;
    QHBoxLayout* columns_ = row({}, 14);
};

} // namespace headgate::ui
