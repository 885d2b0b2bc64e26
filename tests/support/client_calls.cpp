#include "tests/support/client_calls.h"

namespace headgate::test {
namespace {

std::string blankPdf(int pages) {
    std::string kids;
    for (int page = 0; page < pages; ++page) {
        kids += fmt::format("{} 0 R ", page + 3);
    }
    std::vector<std::string> objects{"/Type /Catalog /Pages 2 0 R",
                                     fmt::format("/Type /Pages /Count {} /Kids [{}]", pages, kids)};
    objects.insert(objects.end(), static_cast<std::size_t>(pages),
                   "/Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << >>");
    std::string file = "%PDF-1.4\n";
    std::string offsets = "0000000000 65535 f \n";
    for (int number = 1; const std::string& object : objects) {
        offsets += fmt::format("{:010} 00000 n \n", file.size());
        file += fmt::format("{} 0 obj\n<< {} >>\nendobj\n", number++, object);
    }
    return fmt::format("{0}xref\n0 {1}\n{2}trailer\n<< /Size {1} /Root 1 0 R >>\nstartxref\n{3}\n%%EOF\n",
                       file, objects.size() + 1, offsets, file.size());
}

// The strict relays fetch nothing, and read the number of pages from a URL or an ID.
std::string pdfPart(const std::string& path, const Pdf& pdf) {
    std::string source;
    std::string file;
    if (pdf.sent == Pdf::Sent::AsBytes) {
        const std::string bytes = QByteArray::fromStdString(blankPdf(pdf.pages)).toBase64().toStdString();
        source = fmt::format(R"("type":"base64","media_type":"application/pdf","data":"{}")", bytes);
        file = fmt::format(R"("filename":"a.pdf","file_data":"data:application/pdf;base64,{}")", bytes);
    } else if (pdf.sent == Pdf::Sent::ByUrl) {
        const std::string url = fmt::format("https://files.invalid/{}-pages.pdf", pdf.pages);
        source = fmt::format(R"("type":"url","url":"{}")", url);
        file = fmt::format(R"("{}":"{}")", path == chatPath ? "file_data" : "file_url", url);
    } else {
        file = fmt::format(R"("file_id":"file-{}-pages")", pdf.pages);
        source = R"("type":"file",)" + file;
    }
    if (path == messagesPath) {
        return R"({"type":"document","source":{)" + source + "}}";
    }
    return path == chatPath ? R"({"type":"file","file":{)" + file + "}}"
                            : R"({"type":"input_file",)" + file + "}";
}

std::string steeredPrompt(const ClientCall& call) {
    return call.steering.empty() ? call.prompt : call.prompt + " [relay " + call.steering + "]";
}

std::string userMessage(const ClientCall& call, bool marksCache) {
    return fmt::format(R"({{"role":"user","content":[{}{{"type":"{}","text":"{}"{}}}]}})",
                       call.pdf ? pdfPart(call.path, *call.pdf) + "," : "",
                       call.path == responsesPath ? "input_text" : "text", steeredPrompt(call),
                       marksCache ? R"(,"cache_control":{"type":"ephemeral"})" : "");
}

} // namespace

std::string prose(TokenCount tokens) {
    constexpr std::array words{" the", " cat", " sat", " for", " tea"};
    std::string text;
    for (std::size_t word = 0; std::cmp_less(word, tokens); ++word) {
        text += words.at(word % words.size());
    }
    return text;
}

std::string ClientCall::body() const {
    if (path == "/v1/embeddings") {
        return Chat{.model = model, .fields = fields, .prompt = steeredPrompt(*this), .path = path}.body();
    }
    return fmt::format(R"({{"model":"{}","{}":[{}{}]{}{}}})", model,
                       path == responsesPath ? "input" : "messages", history, userMessage(*this, marksCache),
                       fields.empty() ? "" : ",", fields);
}

std::string ClientCall::wire(const std::string& key) const {
    Chat chat{.key = key, .headers = headers, .path = path};
    chat.headers.try_emplace("x-headgate-max-wait", "");
    chat.headers.try_emplace("anthropic-version", "2023-06-01");
    return chat.wire(body());
}

void ClientCall::nextTurn(TokenCount tokens) {
    history += fmt::format(R"({},{{"role":"assistant","content":"{}"}},)", userMessage(*this, false),
                           prose(tokens / 2));
    prompt = prose(tokens / 2);
    pdf.reset();
}

} // namespace headgate::test
