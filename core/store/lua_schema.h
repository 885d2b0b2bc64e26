#pragma once

#include <optional>
#include <string>

// What the schema gives Lua, so that no position or code is written twice.
namespace headgate {

/// The literal for a name such as Unit.Usd, if there is one.
std::optional<std::string> luaConstant(const std::string& name);

/// The source of a module that returns one function for a record, such as HoldRecord.decode. Records are
/// tables with the struct's fields in snake case. The functions are
///   decode(bytes), encode(record)        for packed records
///   next(bytes, offset, record)          for packed ones that follow each other; returns the next offset, or
///   -1 from(array), row(record)             for those within others read(bytes, at, record), write(record),
///   blank()   for flat ones; read returns where the next begins
/// The source may name others of these. Throws Error for an unknown name.
std::string luaCodec(const std::string& record, const std::string& function);

/// Writes out the forms by which a script has a record's fields as locals:
///   local a, b = X.unpack(bytes)               for a flat record, whose flags are then 0 or 1; one more name
///   gets
///                                              where it ends
///   X.pack(a, b)                               the other way round
///   local at, a, b = X.spread(bytes, offset)   as next
/// Each name must contain its field's, or be _. Throws Error if one does not, so that none can drift from the
/// schema.
std::string withLocalsExpanded(std::string source);

} // namespace headgate
