; What JavaScript and TypeScript share. It follows the file of either.
[(comment) (hash_bang_line)] @comment
[(string) (template_string) (regex)] @string
(template_substitution) @code
[(identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @use
[(property_identifier) (private_property_identifier)] @use.member
(statement_identifier) @use.item
(this) @this
(super) @super

(class_declaration name: (_) @name) @define.class
(variable_declarator name: (identifier) @name value: (class !name) @value) @define.class
(class name: (_) @name) @define.class
(class) @scope.class
(function_declaration name: (_) @name) @define.function
(generator_function_declaration name: (_) @name) @define.function
(function_expression name: (_) @name) @define.function
(generator_function name: (_) @name) @define.function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @define.method
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function)] @value) @define.function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression) (generator_function)] @value) @define.method
(variable_declarator name: (identifier) @qualifier value: (object) @scope.class)
((assignment_expression
  left: (member_expression object: (member_expression object: (_) @qualifier property: (_) @_prototype) property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)] @value) @define.method
 (#eq? @_prototype "prototype"))
((assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)] @value) @define.function
 (#any-of? @_exports "exports" "module.exports"))
((assignment_expression
  left: (member_expression object: [(identifier) (member_expression)] @qualifier property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)] @value) @define.method
 (#not-eq? @qualifier "module"))
((assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(call_expression) (new_expression) (member_expression) (object) (array) (string) (number) (class !name)]) @define.variable
 (#any-of? @_exports "exports" "module.exports") (#set! in-file))
; The first name in `a.b = a.c = function () {}`.
((assignment_expression
  left: (member_expression object: (identifier) @qualifier property: (_) @name) @define.method
  right: (assignment_expression right: [(arrow_function) (function_expression)]))
 (#not-any-of? @qualifier "module" "exports"))
; A module that is one function without a name.
((assignment_expression
  left: (member_expression property: (_) @name) @_exports
  right: [(arrow_function) (function_expression !name)] @value) @define.function
 (#eq? @_exports "module.exports"))

[(statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)] @scope
[(arrow_function) (function_expression) (generator_function) (method_definition)] @scope.function
(arrow_function parameter: (_) @define.argument)
((lexical_declaration (variable_declarator name: (_) @pattern value: (_)? @value) @define.variable) (#set! hoisted))
((variable_declaration (variable_declarator name: (_) @pattern value: (_)? @value) @define.variable)
 (#set! hoisted) (#set! in-function) (#set! assigns))
(for_in_statement kind: ["let" "const"] left: (_) @pattern @define.variable operator: "of" right: (_) @each)
(for_in_statement kind: ["let" "const"] left: (_) @pattern @define.variable)
((for_in_statement kind: "var" left: (_) @pattern @define.variable) (#set! hoisted) (#set! in-function) (#set! assigns))
(catch_clause parameter: (_) @pattern @define.local)
(assignment_pattern right: (_) @unbound)
(object_assignment_pattern right: (_) @unbound)
(computed_property_name) @unbound

(import_statement (import_clause (identifier) @alias @import.member) source: (_) @path)
(import_statement (import_clause (namespace_import (identifier) @alias) @import.module) source: (_) @path)
(import_statement (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias) @import.member)) source: (_) @path)
(import_statement . source: (_) @path) @import.file
(export_statement (export_clause (export_specifier name: (_) @name alias: (_)? @alias) @import.member) source: (_) @path)
(export_statement (namespace_export (identifier) @alias) @import.module source: (_) @path)
(export_statement "*" source: (_) @path) @import.everything
; Another name for something of this file is an import with no path.
(export_statement (export_clause (export_specifier name: (_) @name alias: (_) @alias) @import.member) !source)
(export_statement "default" @alias value: (identifier) @name) @import.member
(export_statement "default" @alias declaration: [(class_declaration name: (_) @name) (function_declaration name: (_) @name)]) @import.member
((assignment_expression left: (member_expression property: (_) @alias) @_exports right: (identifier) @name) @import.member
 (#match? @_exports "^(module[.]exports|(module[.])?exports[.][^.]+)$"))
((assignment_expression left: (member_expression) @_exports right: (object (pair key: (property_identifier) @alias value: (identifier) @name) @import.member))
 (#eq? @_exports "module.exports"))
((assignment_expression left: (member_expression property: (_) @alias) @_exports right: [(class name: (_) @name) (function_expression name: (_) @name)]) @import.member
 (#eq? @_exports "module.exports"))
((assignment_expression left: (member_expression) @_exports
  right: (call_expression function: (identifier) @_require arguments: (arguments . (string) @path))) @import.everything
 (#eq? @_exports "module.exports") (#eq? @_require "require"))
((variable_declarator name: (identifier) @alias
  value: (call_expression function: (identifier) @_require arguments: (arguments . (string) @path))) @import.module
 (#eq? @_require "require"))
((variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @name @import.member)
  value: (call_expression function: (identifier) @_require arguments: (arguments . (string) @path)))
 (#eq? @_require "require"))
((variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @name @import.member)
  value: (await_expression (call_expression function: (import) arguments: (arguments . (string) @path)))))

(member_expression object: (_) @of property: (_) @member)
(call_expression function: (_) @of) @call
(new_expression constructor: (_) @type) @typed
(new_expression constructor: (_) @of) @call
(parenthesized_expression (_) @of) @same
(await_expression (_) @of) @unwrap
(subscript_expression object: (_) @of) @index
(assignment_expression left: (_) @write)
(augmented_assignment_expression left: (_) @write)
(update_expression argument: (_) @write)
