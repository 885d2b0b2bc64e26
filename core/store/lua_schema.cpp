#include "core/store/lua_schema.h"

#include "core/store/inspect_protocol.h"
#include "core/store/replay_protocol.h"
#include "core/store/run_protocol.h"
#include "core/store/script_reply.h"

#include <boost/core/type_name.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <fmt/format.h>
#include <ranges>
#include <re2/re2.h>

namespace headgate {

BOOST_DESCRIBE_ENUM(Unit, Requests, Tokens, Usd, Concurrent)
BOOST_DESCRIBE_ENUM(Algorithm, TokenBucket, SlidingWindow, FixedWindow, LeakyBucket, Calendar, Concurrency)
BOOST_DESCRIBE_ENUM(Priority, Critical, Normal, Batch)
BOOST_DESCRIBE_ENUM(Outcome, Reported, Estimated, Unconfirmed, Failed, Refused, Released)
BOOST_DESCRIBE_ENUM(Verdict::Kind, StaleRules, KeyExpired, TooLarge, UsedUp, HeldByOthers, Admitted,
                    BehindOthers, AheadOfPace, Paused, Repeated, Unopened, Reroute)
BOOST_DESCRIBE_ENUM(ScriptReply::Status, Done, NoWorkspace, NewerFormat, OlderFormat, WrongFrame, Undeclared,
                    Unopened, SumDeclined, Duplicate, Conflict, RunsLost)
BOOST_DESCRIBE_ENUM(Action, Admit, Settle, Cancel, Book, Abandon, Heartbeat, Leave, SettleReceipt, Hint)
BOOST_DESCRIBE_ENUM(SumPart, Records, Rows, Endings, Begun, Ended, Journal)
BOOST_DESCRIBE_ENUM(Edit, Apply, Restore, PutKeys, Block, Unblock)
BOOST_DESCRIBE_ENUM(Operation, Reset, Grant, Release)

namespace {

struct LuaField {
    std::string name;
    FlatType type = FlatType::Text;
    bool isOptional = false;
    bool isList = false;
    std::string record; ///< The type of the field or of its items, if that is a record.
};

using LuaFields = std::vector<LuaField>;

std::string snakeCase(std::string_view name) {
    std::string snake;
    for (const char letter : name) {
        const bool isCapital = letter >= 'A' && letter <= 'Z';
        snake += isCapital ? std::string{'_', static_cast<char>(letter - 'A' + 'a')} : std::string{letter};
    }
    return snake;
}

struct LuaSchema {
    std::map<std::string, LuaFields> records;
    std::map<std::string, std::string> constants;

    template <typename Value>
    void describe(LuaField& field) {
        if constexpr (isOptional<Value> || isVector<Value>) {
            (isOptional<Value> ? field.isOptional : field.isList) = true;
            describe<typename Value::value_type>(field);
        } else if constexpr (Record<Value>) {
            field.record = add<Value>();
        } else {
            field.type = flatTypeOf<Value>();
        }
    }

    /// Also adds the records within it, and returns its name.
    template <Record Value>
    std::string add() {
        const std::string qualified = boost::core::type_name<Value>();
        const std::string name = qualified.substr(qualified.rfind(':') + 1);
        LuaFields fields;
        boost::mp11::mp_for_each<FieldsOf<Value>>([&](auto member) {
            describe<std::remove_cvref_t<decltype(std::declval<Value>().*member.pointer)>>(
                fields.emplace_back(LuaField{snakeCase(member.name)}));
        });
        records[name] = std::move(fields);
        return name;
    }

    template <Record... Values>
    void addAll() {
        (add<Values>(), ...);
    }

    template <typename Enum>
    void addEnum(std::string_view name) {
        boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto each) {
            constants[fmt::format("{}.{}", name, each.name)] = std::to_string(countOf(each.value));
        });
    }
};

std::string flatLayout(std::span<const LuaField> fields) {
    constexpr std::array<std::string_view, 5> letters{"B", "B", "i4", "d", "I3c0"};
    std::string layout = "\"<";
    for (const LuaField& field : fields) {
        layout += letters.at(static_cast<std::size_t>(field.type));
    }
    return layout + '"';
}

LuaSchema wholeSchema() {
    LuaSchema schema;
    schema.addAll<SubjectRecord, PastTotals, OlderHolds, BucketHead, Bucket, TokenBucket, Slice,
                  SlidingWindow, FixedWindow, CalendarBucket, RelayTraffic, RelayPace>();
    schema.addAll<Block, UnconfirmedRecord, JournalRecord, WriterLease, HousekeeperLease, AlertLeader>();
    schema.addAll<Frame, RecordLimit, LimitRow, Envelope, TotalsResult, EditOrder, ApplyOrder, RestoreOrder,
                  PutKeysOrder, BlockStep, OperateOrder, InspectOrder, SubjectRow, BucketRow, InspectResult,
                  HousekeepingOffer, HousekeepingTurn, FoldPart>();
    schema.addAll<AdmitStep, VerdictRow, Run, RunResult, SumRow, Ending, RowWishes, RowBudget, SettleStep,
                  CancelStep, BookStep, AbandonStep, SettleReceiptStep, ReceiptResult, HintStep,
                  ReplayStretch, ReplayOffer, ReplayCall, FateRow>();
    schema.addEnum<Unit>("Unit");
    schema.addEnum<Algorithm>("Algorithm");
    schema.addEnum<Priority>("Priority");
    schema.addEnum<Outcome>("Outcome");
    schema.addEnum<Verdict::Kind>("Verdict");
    schema.addEnum<ScriptReply::Status>("Status");
    schema.addEnum<Action>("Action");
    schema.addEnum<SumPart>("SumPart");
    schema.addEnum<Edit>("Edit");
    schema.addEnum<Operation>("Operation");
    for (const auto& [name, number] :
         std::map<std::string, std::int64_t>{{"Time.Second", countOf(Duration(1s))},
                                             {"Time.Day", countOf(Duration(24h))},
                                             {"Schema.Format", workspaceFormat},
                                             {"Schema.NoBasis", noBasis},
                                             {"Schema.LeaseLength", countOf(leaseLength)},
                                             {"Schema.HousekeeperLease", countOf(housekeeperLease)},
                                             {"Schema.RanksKept", ranksKept},
                                             {"Schema.TopDaysKeptLonger", countOf(topDaysKeptLonger)},
                                             {"Slice.Size", std::ssize(flatten(Slice()))}}) {
        schema.constants[name] = std::to_string(number);
    }
    schema.constants["Schema.EmptyPlan"] = fmt::format("{:?}", emptyGivenPlan);
    schema.constants["Slice.Layout"] = flatLayout(schema.records.at("Slice"));
    return schema;
}

const LuaSchema& luaSchema() {
    static const LuaSchema schema = wholeSchema();
    return schema;
}

using FieldText = std::function<std::string(const LuaField& field, std::size_t number)>;

std::string eachField(std::span<const LuaField> fields, std::string_view separator, const FieldText& text) {
    std::vector<std::string> parts;
    for (const LuaField& field : fields) {
        parts.push_back(text(field, parts.size() + 1));
    }
    return fmt::format("{}", fmt::join(parts, separator));
}

int arrayHeadSize(const LuaFields& fields) {
    return fields.size() > 15 ? 3 : 1;
}

std::string variables(const LuaFields& fields) {
    return eachField(fields, ", ",
                     [](const LuaField&, std::size_t number) { return fmt::format("v{}", number); });
}

std::string zeroOf(const LuaField& field) {
    if (field.isOptional || (field.type == FlatType::Flag && !field.isList)) {
        return "false";
    }
    if (field.isList || !field.record.empty()) {
        return "{}";
    }
    return field.type == FlatType::Text ? "\"\"" : "0";
}

/// The end of a function whose variables hold a record's values.
std::string returnTable(const LuaFields& fields) {
    std::size_t required = fields.size();
    while (required > 1 && fields[required - 1].isOptional) {
        --required;
    }
    const std::string conversions = eachField(fields, "", [](const LuaField& field, std::size_t number) {
        if (field.record.empty()) {
            return std::string();
        }
        return field.isList
                   ? fmt::format("for i = 1, v{0} and #v{0} or 0 do v{0}[i] = {1}.from(v{0}[i]) end\n",
                                 number, field.record)
                   : fmt::format("v{0} = v{0} and {1}.from(v{0})\n", number, field.record);
    });
    const std::string table = eachField(fields, ", ", [](const LuaField& field, std::size_t number) {
        return fmt::format("{} = v{}", field.name, number);
    });
    return fmt::format("if v{} == nil then error(\"a record is short\") end\n{}return {{{}}}\nend", required,
                       conversions, table);
}

// Unpacking an array's items one by one spares the table that Lua would grow for them.
std::string decodeFunction(const LuaFields& fields) {
    return fmt::format(R"(local byte = string.byte
return function(bytes)
local head = byte(bytes)
if head ~= 220 and (head < 144 or head > 159) then error("not a record") end
local _, {} = unpack_limit(bytes, {}, head == 220 and 3 or 1)
{})",
                       variables(fields), fields.size(), returnTable(fields));
}

std::string fromFunction(const LuaFields& fields) {
    return fmt::format("return function(row)\nlocal {} = unpack(row, 1, {})\n{}", variables(fields),
                       fields.size(), returnTable(fields));
}

std::string rowFunction(const LuaFields& fields) {
    const std::string values = eachField(fields, "", [](const LuaField& field, std::size_t number) {
        if (field.record.empty()) {
            const bool isFlag = field.type == FlatType::Flag;
            return fmt::format("local v{} = t.{}{} or {}\n", number, field.name, isFlag ? " and true" : "",
                               zeroOf(field));
        }
        if (field.isList) {
            return fmt::format(
                "local v{0} = {{}}\nfor i = 1, t.{1} and #t.{1} or 0 do v{0}[i] = {2}.row(t.{1}[i]) end\n",
                number, field.name, field.record);
        }
        return field.isOptional ? fmt::format("local v{0} = t.{1} and {2}.row(t.{1}) or false\n", number,
                                              field.name, field.record)
                                : fmt::format("local v{} = {}.row(t.{})\n", number, field.record, field.name);
    });
    return fmt::format("return function(t)\n{}return {{{}}}\nend", values, variables(fields));
}

std::string readFunction(const LuaFields& fields) {
    const std::string targets =
        eachField(fields, ", ", [](const LuaField& field, std::size_t) { return "t." + field.name; });
    const std::string flags = eachField(fields, "", [](const LuaField& field, std::size_t) {
        return field.type == FlatType::Flag ? fmt::format("t.{0} = t.{0} ~= 0\n", field.name) : "";
    });
    return fmt::format("return function(bytes, at, t)\n{}, at = struct_unpack({}, bytes, at)\n"
                       "{}return at\nend",
                       targets, flatLayout(fields), flags);
}

/// How much is packed of a last field that is text.
enum class LastText { Whole, Length };

std::string packExpression(std::span<const LuaField> fields, const FieldText& valueOf, LastText last) {
    std::string layout = flatLayout(fields);
    std::string values = eachField(fields, ", ", [&](const LuaField& field, std::size_t number) {
        return field.type == FlatType::Text ? fmt::format("#{0}, {0}", valueOf(field, number))
                                            : valueOf(field, number);
    });
    if (last == LastText::Length) {
        layout.erase(layout.rfind("c0"), 2);
        values.resize(values.rfind(','));
    }
    return fmt::format("struct_pack({}, {})", layout, values);
}

std::string fieldOfTable(const LuaField& field, std::size_t /*number*/) {
    return "t." + field.name + (field.type == FlatType::Flag ? " and 1 or 0" : "");
}

std::string writeFunction(const LuaFields& fields) {
    return fmt::format("return function(t) return {} end",
                       packExpression(fields, fieldOfTable, LastText::Whole));
}

std::string piecesFunction(const LuaFields& fields) {
    const bool endsInText = fields.back().type == FlatType::Text;
    return fmt::format("return function(t) return {}, {} end",
                       packExpression(fields, fieldOfTable, endsInText ? LastText::Length : LastText::Whole),
                       endsInText ? "t." + fields.back().name : "\"\"");
}

std::vector<std::string> namesIn(const std::string& list) {
    static const RE2 word(R"((\w+))");
    std::vector<std::string> names;
    re2::StringPiece rest(list);
    for (std::string name; RE2::FindAndConsume(&rest, word, &name);) {
        names.push_back(name);
    }
    return names;
}

/// The record's fields, or its first, for locals that must be named after them.
std::span<const LuaField> fieldsNamedBy(const std::string& record, std::span<const std::string> locals,
                                        bool mayBeFewer) {
    const LuaFields& all = luaSchema().records.at(record);
    const auto fields = std::span(all).first(mayBeFewer ? std::min(locals.size(), all.size()) : all.size());
    const auto fits = [](const LuaField& field, const std::string& name) {
        return name == "_" || name.contains(field.name);
    };
    if (!std::ranges::equal(fields, locals, fits)) {
        throw Error("These are not the fields of {}: {}.", record, fmt::join(locals, ", "));
    }
    return fields;
}

// For what only C++ writes, since Lua unpacks MessagePack twice as fast as it does a flat record.
std::string nextFunction(const LuaFields& fields) {
    const std::string targets =
        eachField(fields, ", ", [](const LuaField& field, std::size_t) { return "t." + field.name; });
    return fmt::format("return function(bytes, at, t)\n"
                       "at, {} = unpack_limit(bytes, {}, at + {})\nreturn at\nend",
                       targets, fields.size(), arrayHeadSize(fields));
}

std::string blankFunction(const LuaFields& fields) {
    return fmt::format("return function() return {{{}}} end",
                       eachField(fields, ", ", [](const LuaField& field, std::size_t) {
                           return field.name + " = " + zeroOf(field);
                       }));
}

} // namespace

std::optional<std::string> luaConstant(const std::string& name) {
    const auto found = luaSchema().constants.find(name);
    return found == luaSchema().constants.end() ? std::nullopt : std::optional(found->second);
}

std::string luaCodec(const std::string& record, const std::string& function) {
    static const std::map<std::string, std::string (*)(const LuaFields&)> generators{
        {"decode", decodeFunction}, {"from", fromFunction},  {"next", nextFunction},
        {"row", rowFunction},       {"read", readFunction},  {"write", writeFunction},
        {"pieces", piecesFunction}, {"blank", blankFunction}};
    if (function == "encode") {
        return fmt::format(
            "local row, pack = {}.row, cmsgpack.pack\nreturn function(t) return pack(row(t)) end", record);
    }
    if (!luaSchema().records.contains(record) || !generators.contains(function)) {
        throw Error("The schema has no {}.{}.", record, function);
    }
    return generators.at(function)(luaSchema().records.at(record));
}

std::string withLocalsExpanded(std::string source) {
    static const RE2 unpacking(
        R"((local ([\w,\s]+)=\s*([A-Z]\w+)\.(unpack|spread)\(([\w\[\]]+)(?:, (\w+))?\)))");
    static const RE2 packing(R"((([A-Z][a-z]\w+)\.pack(?:_start)?\(([\w,\s]+)\)))");
    std::string whole;
    std::string list;
    std::string record;
    for (std::string form, bytes, offset;
         RE2::PartialMatch(source, unpacking, &whole, &list, &record, &form, &bytes, &offset);) {
        const std::vector<std::string> names = namesIn(list);
        std::string call;
        if (form == "spread") {
            call =
                fmt::format("unpack_limit({}, {}, {} + {})", bytes,
                            fieldsNamedBy(record, std::span(names).subspan(1), names.front() == "_").size(),
                            offset, arrayHeadSize(luaSchema().records.at(record)));
        } else {
            const auto locals = std::span(names).first(names.size() - (names.back() == "ends" ? 1 : 0));
            call =
                fmt::format("struct_unpack({}, {})", flatLayout(fieldsNamedBy(record, locals, false)), bytes);
        }
        source.replace(source.find(whole), whole.size(), fmt::format("local {} = {}", list, call));
    }
    while (RE2::PartialMatch(source, packing, &whole, &record, &list)) {
        const std::vector<std::string> names = namesIn(list);
        const FieldText valueOf = [&names](const LuaField&, std::size_t number) { return names[number - 1]; };
        source.replace(source.find(whole), whole.size(),
                       packExpression(fieldsNamedBy(record, names, whole.contains("_start(")), valueOf,
                                      LastText::Whole));
    }
    return source;
}

} // namespace headgate
