#pragma once

#include "core/base/typed_number.h"
#include "core/client/chat_request.h"
#include "core/session/session.h"
#include "ui/widgets/form_dialog.h"

#include <QPlainTextEdit>

namespace headgate::ui {

/// As whom, to which model and with which parameters a pane calls.
class CallOptions : public QWidget {
    Q_OBJECT

public:
    enum class Use { Chat, Compare, Batch };

    explicit CallOptions(Use use);

    void present(const Status& status);

    Subject user() const;
    std::string model() const { return model_->currentText().toStdString(); }

    /// Without messages. Throws BadInput, which names the field.
    ChatPrompt prompt() const;

    /// The system prompt and the parameters, as typed, which are saved with a prompt.
    QVariantMap parameters() const;
    void setParameters(const QVariantMap& parameters);

Q_SIGNALS:
    void changed();

private:
    void noteChange();

    QComboBox* user_ = comboBox(tr("As user"));
    QMap<QString, Subject> customers_; ///< The services' own users that have been offered, by their captions.
    QComboBox* model_ = comboBox(tr("Model"));
    QComboBox* priority_ = comboBox(tr("Priority"), {tr("critical"), tr("normal"), tr("batch")});
    QLineEdit* maxCost_ = lineEdit(tr("Max cost a call"), tr("no ceiling"));
    QPushButton* more_ = button(tr("More…"));
    QPlainTextEdit* system_;
    QLineEdit* maxTokens_ = lineEdit(tr("Max tokens"), tr("the model's"));
    QLineEdit* temperature_ = lineEdit(tr("Temperature"), tr("the model's"));
    QLineEdit* topP_ = lineEdit(tr("Top p"), tr("the model's"));
    QLineEdit* maxWait_ = lineEdit(tr("Max wait"), tr("the policy's"));
    QMap<QString, QLineEdit*> saved_{
        {"max_tokens", maxTokens_}, {"temperature", temperature_}, {"top_p", topP_}};
};

QPlainTextEdit* textBox(const QString& accessibleName, const QString& placeholder, int height);

/// "auto", the tiers and the models.
QStringList modelChoices(const Policy& policy);

/// Whose limits and money a call from this connection uses.
QString whoPays(const Profile& profile, const Subject& user);

/// Reads a number in the user's locale, and leaves `value` as it is if the field is empty. Throws BadInput,
/// which names the field.
template <typename Value, typename Parser>
void readField(Value& value, const QLineEdit* field, Parser parser,
               Fractions fractions = Fractions::Impossible) {
    readIfGiven(value, field->accessibleName().toStdString(), typedIn(field), [&](const std::string& typed) {
        return parser(plainNumber(QString::fromStdString(typed), fractions));
    });
}

} // namespace headgate::ui
