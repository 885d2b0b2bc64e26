#pragma once

#include <optional>
#include <string>

// What the schema gives Lua, so that no position or code is written twice.
namespace headgate {

/// The literal for a name such as Unit.Usd, if there is one.
std::optional<std::string> luaConstant(const std::string& name);

/// The source of a module that returns one function for a record, such as HoldRecord.decode. Records are
/// tables with the struct's fields in snake case. For packed records, the functions are
/// - `decode(bytes)` and `encode(record)`;
/// - `next(bytes, offset, record)` for those that follow each other, which returns the next offset or -1;
/// - `from(array)` and `row(record)` for those within others.
///
/// For flat ones they are
/// - `read(bytes, at, record)`, which returns where the next begins;
/// - `write(record)`, and `pieces(record)`, which returns a last text apart so that it is copied only once;
/// - `blank()`.
///
/// The source may name others of these. Throws Error for an unknown name.
std::string luaCodec(const std::string& record, const std::string& function);

/// Writes out the forms by which a script has a record's fields as locals:
/// - `local a, b, ends = X.unpack(bytes)` for a flat record, whose flags are then 0 or 1. `ends` is optional,
///   and gets the position after the record.
/// - `X.pack(a, b)`, the other way round, and `X.pack_start(a)` for only its first fields.
/// - `local at, a, b = X.spread(bytes, offset)`, as `next`. If `at` is _, the last fields may be left out.
///
/// Each name must contain its field's, or be _. Throws Error if one does not, so that none can drift from the
/// schema.
std::string withLocalsExpanded(std::string source);

} // namespace headgate
